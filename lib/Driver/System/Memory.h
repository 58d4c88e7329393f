// What the translator does when memory is short, as under `ulimit -v`.
#pragma once

#include <functional>
#include <string>

namespace looplift::driver {

/// From now on, an allocation that fails ends `program` with a message. No exception can do that,
/// since none may pass through Clang.
void failWhenOutOfMemory(const std::string &program);

/// Runs `body` on a stack that is fit for deep recursion, and gives false if it crashed. Throws if
/// a lack of memory may have spoilt its work.
bool runOnDeepStack(const std::function<void()> &body);

} // namespace looplift::driver
