/* Shared by host files and kernel files. */
#ifndef LOOPLIFT_DETAIL_SYMBOL_H
#define LOOPLIFT_DETAIL_SYMBOL_H

/* Declares an array that holds the address of a symbol, whatever its scope, or zero if the program
 * lacks it. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LOOPLIFT_SYMBOL(holder, symbol)                                                            \
  __asm__(".weakref " #holder "_target, " symbol                                                   \
          "\n.pushsection .data.rel.ro, \"aw\"\n.balign 8\n" #holder ": .dc.a " #holder            \
          "_target\n.popsection");                                                                 \
  extern "C" __attribute__((__visibility__("hidden"))) const long holder[]
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
