// What each system call, and each function of the C library that passes pointers straight to one,
// does with its arguments.
#pragma once

#include <span>
#include <string_view>

namespace looplift::boundary {

/// A signature has a letter for each argument, up to the last that matters:
///
///     -    no pointer
///     o    a lock or a word, and p a small struct, that is read or written
///     s    a path or a name that is read
///     l    an array or a struct of a size that is not known, and is taken to be at most 1 MiB
///     r w  bytes that are read or written, with their count in the next argument
///     x    the same for elements of up to 16 bytes, which are read and written
///     v V  iovecs that are read or written, with their count in the next argument
///     m M  a msghdr that is sent or received
///     n N  the same for mmsghdrs, with their count in the next argument
///     k    a mask of signals that holds during the call
///     c    a shell command, which gets the environment
///     a    a list of strings
///
/// Or it is one of these:
constexpr std::string_view replacesProgram = "EXEC";
/// It may reach any memory, at any time.
constexpr std::string_view reachesAnything = "ALL";
/// It has a wrapper of its own.
constexpr std::string_view changesMappings = "PAGES";
constexpr std::string_view changesSignals = "ACTS";

struct Calls {
  std::string_view signature;
  /// Separated by spaces.
  std::string_view names;
};

/// By the kernel's names. The C library's function of the same name, if any, agrees.
std::span<const Calls> systemCalls();
/// The library's other functions, and those whose arguments differ from the kernel's.
std::span<const Calls> libraryCalls();

/// The kernel's name for a number. Empty if this build's headers have none.
std::string_view systemCallName(long number);
/// `reachesAnything` for a call that the table lacks.
std::string_view signatureOf(long number);
/// The call may reach more than a small struct or a path.
bool movesData(std::string_view signature);

template <class Visit> void forEachCall(std::span<const Calls> table, Visit visit) {
  for (const auto &[signature, names] : table)
    for (std::size_t first = 0; first < names.size();) {
      const std::size_t end = std::min(names.find(' ', first), names.size());
      visit(names.substr(first, end - first), signature);
      first = end + 1;
    }
}

} // namespace looplift::boundary
