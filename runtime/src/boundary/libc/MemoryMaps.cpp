#include "boundary/libc/MemoryMaps.h"

#include "boundary/loading/Libraries.h"
#include "boundary/patching/Guarding.h"
#include "memory/faults/HostAccess.h"
#include "memory/faults/Server.h"
#include "memory/host/Allocations.h"
#include "memory/host/Pins.h"
#include "support/KernelCall.h"

namespace looplift::boundary {
namespace {

Interval pagesAt(long first, long bytes) { return pagesAround(Interval::at(first, bytes)); }

template <class Call> long map(Interval wanted, int protection, int flags, Call call) {
  const bool isFixed = (flags & MAP_FIXED) != 0;
  const bool isPrivate = (flags & MAP_SHARED) == 0 &&
                         (flags & (MAP_STACK | MAP_GROWSDOWN | MAP_HUGETLB | MAP_LOCKED)) == 0;
  // It may lie over a heap block or a global, which is otherwise taken for ordinary memory.
  if (isFixed && !(isPrivate && protection == (PROT_READ | PROT_WRITE))) host::exclude(wanted);
  if (isFixed) host::evict(wanted);
  const long first = call();
  if (first == -1) return first;
  const Allocation made{Interval::at(first, wanted.size()),
                        isPrivate ? Allocation::Mapping : Allocation::Unguarded, true};
  if ((protection & PROT_READ) == 0)
    allocations::remove(made.extent);
  else if (made.extent == wanted)
    host::evict(allocations::join(made));
  else
    allocations::add(made);
  return first;
}

template <class Call> long remap(const Arguments &arguments, Call call) {
  const Interval old = pagesAt(arguments[0], arguments[1]);
  const int flags = static_cast<int>(arguments[3]);
  host::evict(old);
  if ((flags & MREMAP_FIXED) != 0) host::evict(pagesAt(arguments[4], arguments[2]));
  const std::optional<Allocation> known = allocations::findListed(old.first);
  const bool wasExcluded = pins::mayBeExcluded(old);
  const long first = call();
  if (first == -1) return first;
  const Interval moved = pagesAt(first, arguments[2]);
  allocations::remove(old);
  allocations::remove(moved);
  if (wasExcluded) host::exclude(moved);
  if (known && moved.first == old.first)
    allocations::join({moved, known->kind, true});
  else if (known)
    allocations::add({moved, known->kind, true});
  return first;
}

template <class Call> long protect(Interval pages, int protection, bool isPlain, Call call) {
  host::exclude(pages);
  const long result = call();
  if (result != 0) return result;
  if ((protection & PROT_READ) == 0) allocations::removeWhole(pages);
  if (isPlain && protection == (PROT_READ | PROT_WRITE))
    server::run([&](Mirrors &mirrors) {
      mirrors.evict(pages);
      pins::readmit(pages);
    });
  return result;
}

bool keepsContents(int advice) {
  constexpr std::array harmless{MADV_NORMAL,   MADV_RANDOM,     MADV_SEQUENTIAL, MADV_WILLNEED,
                                MADV_HUGEPAGE, MADV_NOHUGEPAGE, MADV_DONTDUMP,   MADV_DODUMP};
  return std::ranges::count(harmless, advice) != 0;
}

/// Code that is made at run time could call the kernel by itself, and could change unseen. MPI and
/// libffi only make jumps, as do those who patch a loaded object.
void watchForCode(long number, const Arguments &arguments, const void *caller) {
  if ((number != SYS_mmap && number != SYS_mprotect && number != SYS_pkey_mprotect) ||
      (arguments[2] & PROT_EXEC) == 0 || InCoveredLibrary::inside() ||
      (number != SYS_mmap && objectAround(arguments[0])))
    return;
  const std::optional<LoadedObject> maker = objectAround(addressOf(caller));
  if (!maker || !maker->fileName().starts_with("libffi"))
    stopGuarding("the program makes code at run time");
}

template <long Number> long wrapper(long a, long b, long c, long d, long e, long f) {
  if (InRuntime::inside()) return original<wrapper<Number>>(a, b, c, d, e, f);
  return changeMappings(Number, {a, b, c, d, e, f}, original<wrapper<Number>>,
                        __builtin_return_address(0));
}

} // namespace

long changeMappings(long number, const Arguments &arguments,
                    long (*function)(long, long, long, long, long, long), const void *caller) {
  watchForCode(number, arguments, caller);
  const auto call = [&]() -> long {
    const auto [a, b, c, d, e, f] = arguments;
    const long result =
        function ? function(a, b, c, d, e, f) : unwrappedSyscall(number, a, b, c, d, e, f);
    return number == SYS_mmap || number == SYS_mremap ? result : static_cast<int>(result);
  };
  const Interval pages = pagesAt(arguments[0], arguments[1]);
  const int third = static_cast<int>(arguments[2]);
  const bool needsAlignment = number != SYS_mmap && number != SYS_mlock && number != SYS_mlock2;
  if (needsAlignment && arguments[0] % pageBytes != 0) return call();
  switch (number) {
  case SYS_mmap:
    return map(Interval::at(arguments[0], roundUp(arguments[1], pageBytes)), third,
               static_cast<int>(arguments[3]), call);
  case SYS_mremap: return remap(arguments, call);
  case SYS_munmap:
    host::forget(pages);
    allocations::remove(pages);
    return call();
  case SYS_mprotect:
  case SYS_pkey_mprotect: return protect(pages, third, number == SYS_mprotect, call);
  case SYS_madvise: {
    host::Pinned pinned;
    if (!keepsContents(third)) pinned.add(pages, HostAccess::Write);
    return call();
  }
  default:
    // Filling a locked page aside would count it twice against the limit.
    host::exclude(pages);
    return call();
  }
}

Hooks memoryMapHooks() {
  return {
      hook<wrapper<SYS_mmap>>("mmap"),         hook<wrapper<SYS_mmap>>("mmap64"),
      hook<wrapper<SYS_munmap>>("munmap"),     hook<wrapper<SYS_mremap>>("mremap"),
      hook<wrapper<SYS_mprotect>>("mprotect"), hook<wrapper<SYS_pkey_mprotect>>("pkey_mprotect"),
      hook<wrapper<SYS_madvise>>("madvise"),   hook<wrapper<SYS_mlock>>("mlock"),
      hook<wrapper<SYS_mlock2>>("mlock2")};
}

} // namespace looplift::boundary
