#include "Driver/System/Installation.h"

#include "Driver/System/Error.h"

#include <llvm/Support/Program.h>

namespace looplift::driver {

const Path &installationPrefix() {
  static const Path prefix =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  return prefix;
}

Path defaultNvcc() {
  if (std::filesystem::is_regular_file(LOOPLIFT_NVCC)) return LOOPLIFT_NVCC;
  if (const auto found = llvm::sys::findProgramByName("nvcc")) return *found;
  throw Error("cannot find nvcc; put it on the PATH, name it with --looplift-nvcc, or build for "
              "--looplift-device=emulated");
}

Path builtWithCudaLibraries() { return LOOPLIFT_CUDA_LIBRARIES; }

} // namespace looplift::driver
