/* When ccache preprocesses a source, the compiler drivers list this file among its headers.
 *
 * In its direct mode, ccache finds an object without running the driver, and so would miss a change
 * of $LOOPLIFT_CC. It does not use that mode if a header mentions __TIME__, as this one does. */
