// A library loaded at first use, so that programs need not link it or wait for it to load.
#pragma once

#include "support/LoadedObjects.h"
#include "trace/Report.h"

#include <dlfcn.h>

#include <initializer_list>

namespace looplift {

class SharedLibrary {
public:
  /// Takes the first of `files` that loads.
  SharedLibrary(std::initializer_list<const char *> files) {
    // Such a library would bring a second C library along, and crash in it.
    if (isLinkedStatically()) {
      warn("matrix products run slowly without their library, which a static link cannot load");
      return;
    }
    for (const char *file : files)
      if (!handle_) handle_ = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!handle_) warn("matrix products run slowly without their library: %s", dlerror());
  }

  bool loaded() const { return handle_ != nullptr; }

  template <class Function> Function *find(const char *name) const {
    void *symbol = dlsym(handle_, name);
    if (!symbol) fail(looplift_library_error, "the matrix library is too old: %s", dlerror());
    return reinterpret_cast<Function *>(symbol);
  }

private:
  void *handle_ = nullptr;
};

} // namespace looplift
