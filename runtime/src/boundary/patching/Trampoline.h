// Wrappers for functions that must see their real caller, or whose arguments have no bound.
#pragma once

#include "boundary/patching/Patch.h"

/// Defines `Hook name##Hook(const char *)`, whose wrapper calls
/// `void before(const long *arguments, const void *caller)` and then jumps to the original.
/// `before` gets the first six arguments, none of which may be a real number.
#ifdef __x86_64__
#define LOOPLIFT_TRAMPOLINE(name, before)                                                          \
  extern "C" {                                                                                     \
  [[gnu::visibility("hidden")]] void looplift_##name##_entry();                                    \
  [[gnu::visibility("hidden"), gnu::used]] void *looplift_##name##_target = nullptr;               \
  [[gnu::visibility("hidden"), gnu::used]] void looplift_##name##_before(const long *arguments,    \
                                                                         const void *caller) {     \
    before(arguments, caller);                                                                     \
  }                                                                                                \
  }                                                                                                \
  asm(".pushsection .text\n"                                                                       \
      ".globl looplift_" #name "_entry\n"                                                          \
      "looplift_" #name "_entry:\n"                                                                \
      ".cfi_startproc\n"                                                                           \
      "endbr64\n"                                                                                  \
      ".irp name, rax, r9, r8, rcx, rdx, rsi, rdi\n"                                               \
      "push %\\name\n"                                                                             \
      ".cfi_adjust_cfa_offset 8\n"                                                                 \
      ".endr\n"                                                                                    \
      "mov %rsp, %rdi\n"                                                                           \
      "mov 56(%rsp), %rsi\n"                                                                       \
      "call looplift_" #name "_before\n"                                                           \
      ".irp name, rdi, rsi, rdx, rcx, r8, r9, rax\n"                                               \
      "pop %\\name\n"                                                                              \
      ".cfi_adjust_cfa_offset -8\n"                                                                \
      ".endr\n"                                                                                    \
      "jmp *looplift_" #name "_target(%rip)\n"                                                     \
      ".cfi_endproc\n"                                                                             \
      ".popsection");                                                                              \
  static Hook name##Hook(const char *symbol) {                                                     \
    return {symbol, reinterpret_cast<void *>(looplift_##name##_entry), &looplift_##name##_target}; \
  }
#else
// No page is guarded on other processors, so these are never installed.
#define LOOPLIFT_TRAMPOLINE(name, before)                                                          \
  static Hook name##Hook(const char *symbol) { return hook<before>(symbol); }
#endif
