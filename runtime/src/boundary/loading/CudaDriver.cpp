#include "boundary/loading/CudaDriver.h"

#include "boundary/loading/Libraries.h"
#include "boundary/patching/Guarding.h"
#include "boundary/patching/Patch.h"
#include "device/Device.h"
#include "memory/faults/HostAccess.h"
#include "memory/mirrors/Lock.h"
#include "support/Threads.h"
#include "trace/Report.h"

#include <dlfcn.h>

#include <mutex>

namespace looplift::boundary {
namespace {

enum class Reach {
  Nothing,
  /// Only memory that CUDA knows, as that of a `use_device` block must then be.
  DeviceMemory,
  /// Its first two arguments are a target and a source, which it has finished with when it returns.
  Operands,
  /// It runs kernels, which on some systems can read ordinary memory.
  Kernels,
  Anything,
};

Reach reachOf(std::string_view name) {
  if (name == "cuMemcpy" || name == "cuMemcpyHtoD" || name == "cuMemcpyDtoH")
    return Reach::Operands;
  if (name.starts_with("cuMemcpyDtoD") || name.starts_with("cuMemcpyPeer") || name == "cuMemAlloc")
    return Reach::DeviceMemory;
  for (const char *start : {"cuMemcpy", "cuMemHostRegister", "cuMemHostAlloc", "cuMemAllocHost",
                            "cuMemAllocManaged", "cuGraphLaunch"})
    if (name.starts_with(start)) return Reach::Anything;
  return name.starts_with("cuLaunch") || name.starts_with("cuMemset") ? Reach::Kernels
                                                                      : Reach::Nothing;
}

std::atomic<bool> hasDriver = false;
void *askAttribute = nullptr;
std::atomic<bool> sawCopy = false;

bool cardsReadHostMemory() {
  constexpr int pageableMemoryAccess = 88;
  int value = 1;
  if (askAttribute)
    reinterpret_cast<int (*)(int *, int, int)>(askAttribute)(&value, pageableMemoryAccess, 0);
  return value != 0;
}

struct Wrapped {
  std::atomic<void *> function;
  Reach reach;
  std::array<char, 48> name;
};
constinit std::array<Wrapped, 256> wrapped{};

/// None has more than 12 arguments, or a real number among them.
template <class... Words>
int callWrapped(const Wrapped &callee, long to, long from, long bytes, Words... rest) {
  const auto function =
      reinterpret_cast<int (*)(long, long, long, Words...)>(callee.function.load());
  if (callee.reach == Reach::Operands || callee.reach == Reach::Anything)
    sawCopy.store(true, std::memory_order_relaxed);
  if (InRuntime::inside()) return function(to, from, bytes, rest...);
  device::isUsedByProgram.store(true, std::memory_order_relaxed);
  if (const auto prepare = beforeProgramCallsCuda.load()) prepare();
  host::Pinned pinned;
  static const bool kernelsReach = cardsReadHostMemory();
  if (callee.reach == Reach::Operands) {
    pinned.add(Interval::at(from, bytes), HostAccess::Read);
    pinned.add(Interval::at(to, bytes), HostAccess::Write);
  } else if (callee.reach == Reach::Anything || (callee.reach == Reach::Kernels && kernelsReach)) {
    stopGuarding("the program's own CUDA code calls %s", callee.name.data());
  }
  return function(to, from, bytes, rest...);
}

template <std::size_t Index>
int wrapper(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k,
            long l) {
  return callWrapped(wrapped[Index], a, b, c, d, e, f, g, h, i, j, k, l);
}

void *wrap(std::string_view name, void *function) {
  static constexpr auto wrappers = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{wrapper<Index>...};
  }(std::make_index_sequence<wrapped.size()>());
  for (std::size_t index = 0; index < wrapped.size(); ++index) {
    void *held = nullptr;
    if (wrapped[index].function.compare_exchange_strong(held, function) || held == function) {
      wrapped[index].reach = reachOf(name);
      name.copy(wrapped[index].name.data(), wrapped[index].name.size() - 1);
      return reinterpret_cast<void *>(wrappers[index]);
    }
  }
  sawCopy = false;
  return function;
}

template <int Version> int (*realReset)(int) = nullptr;

/// Results come home first, and the next region finds that it must start the device again. CUDA's
/// runtime holds locks here, so no other thread could do the copies.
template <int Version> int resetCard(int card) {
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  mirrors->wait();
  mirrors->stopGuarding();
  return realReset<Version>(card);
}

template <int Version> void *wrapReset(void *function) {
  realReset<Version> = reinterpret_cast<int (*)(int)>(function);
  return reinterpret_cast<void *>(&resetCard<Version>);
}

template <int Version>
int findFunction(const char *name, void **function, int version, long flags, void *status) {
  const int error = original<findFunction<Version>>(name, function, version, flags, status);
  if (error != 0 || !function || !*function) return error;
  constexpr int firstWithStatus = 12000;
  constexpr int firstWithNewReset = 11000;
  if (std::string_view(name) == "cuGetProcAddress")
    *function =
        reinterpret_cast<void *>(version < firstWithStatus ? findFunction<1> : findFunction<2>);
  else if (std::string_view(name).starts_with("cuDevicePrimaryCtxReset"))
    *function = version < firstWithNewReset ? wrapReset<1>(*function) : wrapReset<2>(*function);
  else if (reachOf(name) != Reach::Nothing)
    *function = wrap(name, *function);
  return 0;
}

} // namespace

void wrapCudaDriver(void *(*open)(const char *, int)) {
  if (hasDriver) return;
  const InRuntime inRuntime;
  // A library's constructor may wait at `once` while it holds the loader's lock, which these take.
  void *const driver = open("libcuda.so.1", RTLD_NOW);
  const std::optional<LoadedObject> object =
      driver ? objectAround(addressOf(dlsym(driver, "cuInit"))) : std::nullopt;
  if (!object) return;
  void *const ask = dlsym(driver, "cuDeviceGetAttribute");
  static std::once_flag once;
  std::call_once(once, [&] {
    askAttribute = ask;
    Patch({hook<findFunction<1>>("cuGetProcAddress"), hook<findFunction<2>>("cuGetProcAddress_v2")},
          {&*object, 1})
        .redirectSymbols();
    hasDriver = true;
  });
}

bool programMayCallCudaUnseen() {
  return device::isUsedByProgram || linksCudaLibrary() ||
         (!(hasDriver && mayGuard()) && device::driverIsLoaded());
}

bool cudaIsCovered() { return !hasDriver || sawCopy; }

} // namespace looplift::boundary
