/* Generated files and their objects work only with the runtime that they were written for. */
#ifndef LOOPLIFT_DETAIL_VERSION_H
#define LOOPLIFT_DETAIL_VERSION_H

#if !defined(LOOPLIFT_ABI) || LOOPLIFT_ABI != 5
#error "another version of looplift generated this file; translate its source again"
#endif

#endif
