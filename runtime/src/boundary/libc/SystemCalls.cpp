#include "boundary/libc/SystemCalls.h"

#include "boundary/libc/MemoryMaps.h"
#include "boundary/libc/Signals.h"
#include "boundary/patching/Guarding.h"
#include "boundary/patching/SystemCallTable.h"
#include "boundary/patching/Trampoline.h"
#include "memory/faults/HostAccess.h"
#include "memory/host/Allocations.h"
#include "support/KernelCall.h"
#include "support/Threads.h"
#include "trace/Report.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include <climits>
#include <cstring>
#include <map>

namespace looplift::boundary {
namespace {

using Function = long (*)(long, long, long, long, long, long);
constexpr std::size_t lockBytes = 64;

/// The memory of one call.
class Buffers {
public:
  Buffers(std::string_view signature, Arguments &arguments) {
    for (std::size_t index = 0; index < signature.size(); ++index)
      if (arguments[index] != 0)
        add(signature[index], arguments[index], index + 1 < 6 ? arguments[index + 1] : 0);
  }

private:
  void add(char letter, long &argument, std::size_t next) {
    const Address first = argument;
    const HostAccess access = std::strchr("wVMN", letter) ? HostAccess::Write : HostAccess::Read;
    // The upper half of an int's register may hold anything.
    const std::size_t count = static_cast<unsigned>(next);
    switch (letter) {
    case 'o': return pin(first, lockBytes, HostAccess::Write);
    case 'p': return pin(first, 512, HostAccess::Write);
    case 's': return pin(first, PATH_MAX, HostAccess::Read);
    case 'l': return pin(first, 1 << 20, HostAccess::Write);
    case 'r':
    case 'w': return pin(first, next, access);
    case 'x': return pin(first, count * 16, HostAccess::Write);
    case 'v':
    case 'V': return addVectors(first, count, access);
    case 'm':
    case 'M': return addMessage(first, access);
    case 'n':
    case 'N':
      for (std::size_t index = 0; index < std::min<std::size_t>(count, IOV_MAX); ++index)
        addMessage(first + index * sizeof(mmsghdr), access);
      return;
    case 'k':
      if (read(mask_.emplace(), first, sizeof(long)))
        argument = static_cast<long>(addressOf(&withoutFaults(*mask_)));
      return;
    case 'c': return addString(pointerTo(first)), addStrings(environ);
    case 'a': return addStrings(reinterpret_cast<char *const *>(first));
    default: return;
    }
  }

  void pin(Address first, std::size_t bytes, HostAccess access) {
    if (first != 0 && bytes != 0) pinned_.add(Interval::at(first, bytes), access);
  }

  /// A bad pointer must give the kernel's error, and not a crash here.
  template <class T> static bool read(T &value, Address from, std::size_t bytes = sizeof(T)) {
    return allocations::tryReadUnknown(&value, from, bytes);
  }

  void addVectors(Address first, std::size_t count, HostAccess access) {
    if (count > IOV_MAX) return;
    pin(first, count * sizeof(iovec), HostAccess::Read);
    std::array<iovec, 16> some;
    for (std::size_t done = 0; done < count; done += some.size()) {
      const std::span vectors(some.data(), std::min(some.size(), count - done));
      if (!read(some, first + done * sizeof(iovec), vectors.size_bytes())) return;
      for (const iovec &vector : vectors) pin(addressOf(vector.iov_base), vector.iov_len, access);
    }
  }

  void addMessage(Address first, HostAccess access) {
    pin(first, sizeof(mmsghdr), HostAccess::Write);
    msghdr message{};
    if (!read(message, first)) return;
    pin(addressOf(message.msg_name), message.msg_namelen, access);
    pin(addressOf(message.msg_control), message.msg_controllen, access);
    addVectors(addressOf(message.msg_iov), message.msg_iovlen, access);
  }

  void addString(const char *text) {
    const Interval bytes = Interval::at(text, std::strlen(text) + 1);
    if (pages::mayBeMirrored(bytes)) pinned_.add(bytes, HostAccess::Read);
  }

  void addStrings(char *const *list) {
    for (; list && *list; ++list) addString(*list);
  }

  host::Pinned pinned_;
  std::optional<sigset_t> mask_;
};

void fetchEverything(const long * /*arguments*/ = nullptr, const void * /*caller*/ = nullptr) {
  host::prepare(allMemory, HostAccess::Read);
}

bool meetsGuard(std::string_view signature, const Arguments &arguments) {
  for (std::size_t index = 0; index < signature.size(); ++index)
    if (signature[index] != '-' && pages::stateOf(arguments[index]) == pages::NoAccess) return true;
  return false;
}

template <class Call>
long callCovered(std::string_view name, std::string_view signature, Arguments arguments,
                 Call call) {
  if (signature == reachesAnything)
    stopGuarding("the program calls %.*s", static_cast<int>(name.size()), name.data());
  if (signature == replacesProgram) fetchEverything();
  if (signature == reachesAnything || signature == replacesProgram) return call(arguments);

  const Buffers buffers(signature, arguments);
  const long result = call(arguments);
  if (static_cast<int>(result) != -1 || errno != EFAULT || !pages::anyMirrored()) return result;
  // The structs of drivers may hold pointers. A request that could not follow them has done
  // nothing.
  if (name == "ioctl") {
    stopGuarding("the program gives a driver pointers to its memory");
    return call(arguments);
  }
  if (meetsGuard(signature, arguments)) {
    const NoThrow noThrow;
    fail("%.*s met a guarded page; run with LOOPLIFT_MIRRORS=eager", static_cast<int>(name.size()),
         name.data());
  }
  return result;
}

struct Wrapped {
  std::string_view name;
  std::string_view signature;
  void *function;
};
constinit std::array<Wrapped, 384> wrapped{};

[[gnu::noinline]] long callWrapped(long a, long b, long c, long d, long e, long f,
                                   const Wrapped &callee) {
  const auto function = reinterpret_cast<Function>(callee.function);
  if (InRuntime::inside()) return function(a, b, c, d, e, f);
  return callCovered(callee.name, callee.signature, {a, b, c, d, e, f},
                     [&](const Arguments &arguments) { return std::apply(function, arguments); });
}

template <std::size_t Index> long wrapper(long a, long b, long c, long d, long e, long f) {
  return callWrapped(a, b, c, d, e, f, wrapped[Index]);
}

Hook hookFor(std::string_view name, std::string_view signature) {
  static constexpr auto wrappers = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{wrapper<Index>...};
  }(std::make_index_sequence<wrapped.size()>());
  static std::size_t used = 0;
  wrapped.at(used) = {name, signature, nullptr};
  Hook made{std::string(name), reinterpret_cast<void *>(wrappers[used]), &wrapped[used].function};
  ++used;
  return made;
}

long callByNumber(long number, long a, long b, long c, long d, long e, long f) {
  if (InRuntime::inside()) return unwrappedSyscall(number, a, b, c, d, e, f);
  const auto call = [&](const Arguments &arguments) {
    return std::apply([&](auto... each) { return unwrappedSyscall(number, each...); }, arguments);
  };
  const Arguments arguments{a, b, c, d, e, f};
  const std::string_view signature = signatureOf(number);
  if (signature == changesMappings) return changeMappings(number, arguments, nullptr);
  if (signature == changesSignals) {
    const long result = callCovered("syscall", "-pp", arguments, call);
    reclaimFaults(number == SYS_rt_sigaction ? static_cast<int>(a) : 0);
    return result;
  }
  const bool needsName = signature == reachesAnything || number == SYS_ioctl;
  const std::string_view name = needsName ? systemCallName(number) : "";
  return callCovered(name.empty() ? "syscall" : name, signature, arguments, call);
}

/// It is called too often for the table.
int lockMutex(pthread_mutex_t *mutex) {
  if (InRuntime::inside()) return original<lockMutex>(mutex);
  host::Pinned pinned;
  pinned.add(Interval::at(mutex, sizeof(int)), HostAccess::Write);
  return original<lockMutex>(mutex);
}

} // namespace

LOOPLIFT_TRAMPOLINE(execl, fetchEverything)
LOOPLIFT_TRAMPOLINE(execle, fetchEverything)
LOOPLIFT_TRAMPOLINE(execlp, fetchEverything)

Hooks systemCallHooks() {
  Hooks hooks{{"syscall", reinterpret_cast<void *>(callByNumber),
               reinterpret_cast<void **>(&unwrappedSyscall)},
              hook<lockMutex>("pthread_mutex_lock"),
              execlHook("execl"),
              execleHook("execle"),
              execlpHook("execlp")};
  std::map<std::string_view, std::string_view> signatures;
  for (const std::span table : {systemCalls(), libraryCalls()})
    forEachCall(table, [&](auto name, auto signature) { signatures[name] = signature; });
  for (const auto &[name, signature] : signatures)
    if (!signature.empty() && signature != changesMappings && signature != changesSignals)
      hooks.push_back(hookFor(name, signature));
  return hooks;
}

Hooks stdioHooks() { return {hookFor("_IO_file_read", "-w"), hookFor("_IO_file_write", "-r")}; }

} // namespace looplift::boundary
