#include "boundary/loading/Libraries.h"

#include "boundary/loading/CudaDriver.h"
#include "boundary/patching/Guarding.h"
#include "boundary/patching/RawSystemCalls.h"
#include "boundary/patching/Trampoline.h"
#include "memory/faults/Server.h"

#include <dlfcn.h>

#include <chrono>
#include <set>

namespace looplift::boundary {
namespace {

using Clock = std::chrono::steady_clock;

bool startsWithAny(std::string_view name, std::initializer_list<const char *> starts) {
  return std::ranges::any_of(starts, [&](const char *start) { return name.starts_with(start); });
}

/// Its device reads and writes the host's memory by itself.
bool drivesDevice(std::string_view file) {
  return startsWithAny(file,
                       {"libcuda.",    "libcudart.", "libcublas", "libcufft",    "libcusparse",
                        "libcusolver", "libcurand",  "libcudnn",  "libcutensor", "libcufile",
                        "libnccl",     "libnpp",     "libOpenCL", "libvulkan",   "libGL",
                        "libEGL",      "libOpenGL",  "libamdhip", "libhsa-",     "libze_"});
}

bool isCudas(std::string_view file) { return drivesDevice(file) || file.starts_with("libnv"); }

struct Registry {
  void (*welcome)(const LoadedObject &, bool) = nullptr;
  std::set<std::pair<Address, std::string>> known;
  std::set<std::pair<Address, std::string>> unchecked;
  bool hasLate = false;
  /// The thread that last called dlopen, if its objects may not all be listed.
  std::optional<pthread_t> loader;
  Clock::time_point loadStart;
};

Registry &registry() { return immortal<Registry>(); }
thread_local bool inCoveredLibrary = false;

void list(bool arePrograms, bool areLate) {
  Registry &all = registry();
  decltype(all.known) present;
  for (const LoadedObject &object : loadedObjects()) {
    const auto &key = *present.emplace(object.base, object.path).first;
    // CUDA may be starting in the background. The program's own use of it shows in other ways.
    if (all.known.contains(key) || !arePrograms || (areLate && isCudas(object.fileName())))
      continue;
    all.hasLate |= areLate;
    all.unchecked.insert(key);
    all.welcome(object, areLate);
  }
  all.known = std::move(present);
}

void check(const LoadedObject &object) {
  const std::string_view file = object.fileName();
  if (drivesDevice(file) || file.starts_with("vgpreload"))
    stopGuarding("the program has loaded %s", object.name());
  // MPI drives network cards too, but its buffers are pinned.
  for (const std::string_view needed : object.needed())
    if (drivesDevice(needed) ||
        (object.isProgram() && startsWithAny(needed, {"libibverbs", "libfabric", "libucp"})))
      stopGuarding("%s uses %.*s", object.name(), static_cast<int>(needed.size()), needed.data());
  // The OpenMP libraries only wait on words, and try again if that fails.
  if (isPartOfGlibc(object) || startsWithAny(file, {"libgomp", "libomp", "libiomp"})) return;
  std::size_t bytes = 0;
  for (const ElfW(Phdr) &segment : object.segments)
    if (segment.p_type == PT_LOAD) bytes += segment.p_memsz;
  for (const ElfW(Phdr) &segment : object.segments)
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && mayGuard() &&
        hasRawSystemCall({reinterpret_cast<const unsigned char *>(object.rangeOf(segment).first),
                          segment.p_filesz},
                         bytes))
      stopGuarding("%s makes system calls of its own", object.name());
}

void *openUnwrapped(const char *path, int flags);

void beforeOpen(const long *arguments, const void *caller) {
  const char *path = pointerTo(arguments[0]);
  if (!path || (arguments[1] & RTLD_NOLOAD) != 0) return;
  const std::string_view file =
      std::string_view(path).substr(std::string_view(path).rfind('/') + 1);
  const std::optional<LoadedObject> opener = objectAround(addressOf(caller));
  const bool isCovered =
      InRuntime::inside() || inCoveredLibrary || (opener && isCudas(opener->fileName()));
  if (file == "libcuda.so.1") {
    wrapCudaDriver(openUnwrapped);
    // The program's own copy of CUDA's runtime is the one that looplift uses.
    if (opener && opener->isProgram()) return;
  }
  if (isCovered || !mayGuard()) return;
  if (drivesDevice(file)) return stopGuarding("the program has loaded %s", path);
  const LockedMirrors mirrors;
  listLibraries();
  registry().loader = pthread_self();
  registry().loadStart = Clock::now();
  mirrors->stopGuarding();
}

int closeLibrary(void *handle) {
  if (InRuntime::inside() || inCoveredLibrary) return original<closeLibrary>(handle);
  std::vector<Interval> segments;
  for (const LoadedObject &object : loadedObjects())
    for (const ElfW(Phdr) &segment : object.segments)
      if (segment.p_type == PT_LOAD && !object.isProgram())
        segments.push_back(object.rangeOf(segment));
  // CUDA closes its libraries at exit, when it can no longer copy.
  if (const LockedMirrors mirrors; mirrors->deviceRunning())
    for (const Interval segment : segments) mirrors->evict(segment);
  const int result = original<closeLibrary>(handle);
  std::erase_if(segments, [](Interval segment) { return objectAround(segment.first).has_value(); });
  const LockedMirrors mirrors;
  for (const Interval segment : segments) mirrors->forget(segment);
  allocations::removeGlobals([](Address global) { return !objectAround(global); });
  listLibraries();
  return result;
}

} // namespace

LOOPLIFT_TRAMPOLINE(open, beforeOpen)

namespace {
void *openUnwrapped(const char *path, int flags) {
  return reinterpret_cast<decltype(&openUnwrapped)>(*openHook("").original)(path, flags);
}
} // namespace

Hooks libraryHooks() { return {openHook("dlopen"), hook<closeLibrary>("dlclose")}; }

bool isPartOfGlibc(const LoadedObject &object) {
  return startsWithAny(object.fileName(),
                       {"libc.so", "libpthread.so", "librt.so", "libdl.so", "ld-linux"});
}

bool linksCudaLibrary() {
  return std::ranges::any_of(loadedObjects(), [](const LoadedObject &object) {
    return !isCudas(object.fileName()) && std::ranges::any_of(object.needed(), drivesDevice);
  });
}

InCoveredLibrary::InCoveredLibrary() : outer_(std::exchange(inCoveredLibrary, true)) {}
InCoveredLibrary::~InCoveredLibrary() { inCoveredLibrary = outer_; }
bool InCoveredLibrary::inside() { return inCoveredLibrary; }

void watchLibraries(void (*welcome)(const LoadedObject &, bool)) {
  registry().welcome = welcome;
  list(true, false);
}

void listLibraries() {
  Registry &all = registry();
  if (!all.welcome) return;
  // The wrapper cannot see dlopen return. Another thread's call is taken to end within a second.
  const bool mayBeLoading = all.loader && pthread_equal(*all.loader, pthread_self()) == 0 &&
                            Clock::now() - all.loadStart < std::chrono::seconds(1);
  if (mayBeLoading) return;
  list(all.loader.has_value(), true);
  all.loader.reset();
}

bool checkLibraries() {
  Registry &all = registry();
  if (all.loader) listLibraries();
  if (!all.unchecked.empty())
    for (const LoadedObject &object : loadedObjects())
      if (all.unchecked.contains({object.base, object.path})) check(object);
  all.unchecked.clear();
  return !all.loader;
}

bool hasLateLibraries() { return registry().hasLate || registry().loader; }

} // namespace looplift::boundary
