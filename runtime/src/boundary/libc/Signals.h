// Wrappers that keep SIGSEGV unblocked and handled by the runtime, whatever the program asks for.
#pragma once

#include "boundary/patching/Patch.h"

#include <csignal>

namespace looplift::boundary {

Hooks signalHooks();
/// Takes over the handlers and the mask that the program has so far.
void takeOverFaults();
/// Follows a change that bypassed the wrappers, to this thread's mask and to the action of a signal
/// if that is not zero.
void reclaimFaults(int signal);
/// Readies a new thread of the program's for faults.
void adoptThread();
sigset_t &withoutFaults(sigset_t &mask);

} // namespace looplift::boundary
