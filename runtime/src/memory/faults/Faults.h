// The handler of SIGSEGV. The program's own action and mask for that signal are kept on the side,
// and apply to the faults that no guard caused.
#pragma once

#include <csignal>

namespace looplift::faults {

using SetAction = int (*)(int, const struct sigaction *, struct sigaction *);

/// The kernel that the emulated device runs on this thread, if any. A fault in it is an error.
inline thread_local const char *runningKernel = nullptr;

/// Takes over the signal, through the C library's own sigaction.
void install(SetAction setAction);
bool installed();
bool isOwn(const struct sigaction &action);

/// Stands in for sigaction.
void exchangeAction(const struct sigaction *action, struct sigaction *old);
/// Whether the program takes the signal to be blocked on this thread.
bool seemsBlocked();
void setSeemsBlocked(bool blocked);

} // namespace looplift::faults
