// The frame of a command-line program.
#pragma once

#include <functional>
#include <string>

namespace looplift::driver {

/// Runs `body` as all of `program`, which then ends cleanly whatever the system refuses it.
int runAsProgram(const std::string &program, const std::function<int()> &body);

/// Runs `body`, and prints what it throws as an error of `program`.
int reportingErrors(const std::string &program, const std::function<int()> &body);

/// Under LOOPLIFT_STRICT=1, which the tests set, a fault in looplift is an error even where the
/// program would still be right.
bool isStrict();

} // namespace looplift::driver
