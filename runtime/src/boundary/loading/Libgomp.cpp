#include "boundary/loading/Libgomp.h"

#include "boundary/patching/Patch.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] void GOMP_offload_register_ver();

namespace looplift::boundary {
namespace {

int countNoDevices() { return 0; }

/// libgomp ignores a plugin that has no devices. It would complain of one that failed to load.
void *findInPlugin(void *plugin, const char *name) {
  return std::string_view(name) == "GOMP_OFFLOAD_get_num_devices"
             ? reinterpret_cast<void *>(countNoDevices)
             : original<findInPlugin>(plugin, name);
}

/// Wheels for Python bring copies with names such as libgomp-a34b3233.so.1. A program may hold one.
bool isLibgomp(const LoadedObject &object) {
  return (object.fileName().starts_with("libgomp") && object.find("GOMP_parallel") != 0) ||
         object.contains(reinterpret_cast<Address>(GOMP_offload_register_ver));
}

[[gnu::constructor(101)]] void confineLibgomp() {
  if (original<findInPlugin>) return;
  const std::vector<LoadedObject> objects = loadedObjects();
  if (std::ranges::none_of(objects, isLibgomp)) return;
  Patch patch({hook<findInPlugin>("dlsym")}, objects);
  for (const LoadedObject &object : objects)
    if (isLibgomp(object)) patch.redirectReferences(object);
}

} // namespace
} // namespace looplift::boundary

void looplift_confine_libgomp() { looplift::boundary::confineLibgomp(); }
