// Where looplift's own files are. A build folder and an installed prefix have the same layout.
#pragma once

#include "Driver/System/Files.h"

namespace looplift::driver {

/// The folder above the one that holds the running program.
const Path &installationPrefix();

inline Path runtimeLibraries() { return installationPrefix() / "lib"; }
inline Path runtimeHeaders() { return installationPrefix() / "include"; }
/// Holds only a link to `looplift` in the above. That folder may be /usr/include, which must keep
/// its place in a compiler's search.
inline Path isolatedRuntimeHeaders() { return installationPrefix() / "lib/looplift/include"; }
inline Path ccacheMarker() { return installationPrefix() / "lib/looplift/ccache-marker.h"; }
/// Clang's own stddef.h, intrinsics and so on.
inline Path clangHeaders() { return installationPrefix() / "lib/looplift/clang/include"; }

/// The nvcc whose toolkit built the runtime if it is there, and otherwise the one on the PATH.
Path defaultNvcc();
/// Where that toolkit's libraries were.
Path builtWithCudaLibraries();

} // namespace looplift::driver
