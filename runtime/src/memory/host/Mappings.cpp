#include "memory/host/Mappings.h"

#include "memory/host/ThreadState.h"
#include "support/KernelCall.h"

#include <linux/mman.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace looplift::mappings {
namespace {

struct Mapping {
  Interval range;
  std::string_view permissions;
  std::string_view name;

  bool isDevice() const {
    return name.starts_with("[v") || (name.starts_with("/dev/") && !name.starts_with("/dev/zero") &&
                                      !name.starts_with("/dev/shm"));
  }
};

/// Visits the mappings in order, for as long as `visit` returns true.
template <class Visit> void forEachMapping(Visit visit) {
  const KeepErrno keep;
  std::FILE *file = std::fopen("/proc/self/maps", "re");
  if (!file) return;
  char *line = nullptr;
  std::size_t room = 0;
  for (bool wanted = true; wanted && getline(&line, &room, file) > 0;) {
    char *next = nullptr;
    const Address first = std::strtoul(line, &next, 16);
    const Address end = std::strtoul(next + 1, &next, 16);
    const std::string_view rest = next + 1;
    wanted = visit(Mapping{{first, end},
                           rest.substr(0, 4),
                           rest.substr(std::min(rest.find_first_of("/["), rest.size()))});
  }
  std::free(line);
  std::fclose(file);
}

bool holdsStack(const Mapping &mapping) {
  for (const ThreadState *thread = ThreadState::first(); thread; thread = thread->next)
    if (mapping.range.contains(thread->stackAddress)) return true;
  return mapping.name.starts_with("[stack");
}

Sort sortOf(const Mapping &mapping) {
  if (mapping.isDevice() || mapping.name.find("hugepage") != std::string_view::npos)
    return Sort::Other;
  if (mapping.permissions == "r--p") return Sort::Constant;
  return mapping.permissions == "rw-p" && !holdsStack(mapping) ? Sort::Ordinary : Sort::Other;
}

} // namespace

Sort classify(Interval pages) {
  Address covered = pages.first;
  Sort sort = Sort::Other;
  forEachMapping([&](const Mapping &mapping) {
    if (mapping.range.end <= covered) return true;
    if (mapping.range.first > covered || (covered != pages.first && sortOf(mapping) != sort))
      return false;
    sort = sortOf(mapping);
    covered = mapping.range.end;
    return covered < pages.end;
  });
  return covered >= pages.end ? sort : Sort::Other;
}

Interval around(Address inside) {
  Interval found;
  forEachMapping([&](const Mapping &mapping) {
    if (mapping.range.contains(inside)) found = mapping.range;
    return mapping.range.end <= inside;
  });
  return found;
}

bool holdGeneratedCode() {
  bool found = false;
  forEachMapping([&](const Mapping &mapping) {
    found = mapping.permissions[2] == 'x' &&
            (mapping.name.empty() || mapping.name.starts_with("[anon") ||
             mapping.name.starts_with("/memfd:") || mapping.name.starts_with("/dev/zero"));
    return !found;
  });
  return found;
}

Interval readablePart(Interval range, Address anchor) {
  const Interval pages = pagesAround(range);
  // This is far quicker than the list, but would fill the page tables for a wild range.
  constexpr std::size_t mostProbed = 16 << 20;
  if (pages.size() <= mostProbed &&
      kernelCall(SYS_madvise, pages.first, pages.size(), MADV_POPULATE_READ) == 0)
    return range;
  Interval run;
  forEachMapping([&](const Mapping &mapping) {
    const bool readable = (mapping.permissions.starts_with('r') && !mapping.isDevice()) ||
                          pages::stateOf(mapping.range.first) == pages::NoAccess;
    const bool continues = readable && mapping.range.first == run.end;
    if (!continues && run.end > anchor) return false;
    run = continues ? run | mapping.range : readable ? mapping.range : Interval{};
    return run.end < range.end;
  });
  return run.contains(anchor) ? run & range : Interval{};
}

} // namespace looplift::mappings
