// The arrays on this thread's stack, whose guards must go before their frames do.
#pragma once

#include "support/Interval.h"

namespace looplift::stack {

/// Returns the depth to pop to, or -1. The traits are those of looplift/host.h.
long push(Interval array, int traits);
/// The scopes of the arrays from this depth on have ended.
void pop(long depth);
/// A jump may leave the scopes of the arrays below an address. They come home, and are forgotten.
void leaveBelow(Address target);
/// The same for the arrays whose scopes an exception may leave unseen.
void leaveByException();

} // namespace looplift::stack
