#include "region/UploadAhead.h"

#include "boundary/libc/Process.h"
#include "boundary/patching/Guarding.h"
#include "device/Startup.h"
#include "memory/mirrors/DeviceAccess.h"
#include "memory/mirrors/Lock.h"
#include "trace/Report.h"

#include <unistd.h>

namespace looplift {
namespace {

/// The runtime's lock guards it.
bool hasHelper = false;

/// CUDA must not shut down during an upload.
struct CancelAtExit {
  CancelAtExit() = default;
  CancelAtExit(const CancelAtExit &) = delete;
  CancelAtExit &operator=(const CancelAtExit &) = delete;
  ~CancelAtExit() { LockedMirrors()->wantedUploads.cancel(allMemory); }
};

/// False once nothing is left.
bool uploadPiece(Mirrors &mirrors) {
  // A fault or a launch waits for no more than this.
  constexpr std::size_t pieceBytes = 32 << 20;
  WantedUploads &wanted = mirrors.wantedUploads;
  if (wanted.next() && (boundary::readyDevice(mirrors) || !mirrors.isGuarding()))
    wanted.cancel(allMemory);
  if (!wanted.next()) return false;
  const auto [range, allocation, name, hasMirror] = *wanted.next();
  const Interval piece = range & Interval{0, range.first + pieceBytes};
  wanted.next()->range.first = piece.end;

  mirrors.beginRegion();
  Mirror *mirror = mirrors.obtain(allocation.extent, allocation);
  const Interval guarded = mirror ? piece & mirror->guardable : Interval{};
  if (!guarded.empty()) DeviceAccess::bracket({{mirror, guarded, DeviceUse::Reads, name}}, [] {});
  if (guarded.empty() || piece.end == range.end) wanted.cancel(allocation.pages());
  mirrors.dropIfUnguarded(piece.first);
  return true;
}

void uploadAll() {
  constexpr useconds_t turnForProgram = 100;
  const NoThrow noThrow;
  if (!startup::awaitDevice()) return LockedMirrors()->wantedUploads.cancel(allMemory);
  while (uploadPiece(*LockedMirrors())) usleep(turnForProgram);
}

} // namespace

void uploadAhead(Interval range, const Allocation &allocation, const char *name) {
  constexpr std::size_t leastBytes = 1 << 20;
  const LockedMirrors mirrors;
  const bool isFreedOpenly =
      allocation.kind == Allocation::Heap || allocation.kind == Allocation::Mapping;
  // Only the first thread's destructors run before CUDA shuts down.
  if (range.size() < leastBytes || !isFreedOpenly || mirrors->deviceStarted() ||
      !boundary::mayGuard() || gettid() != getpid())
    return;
  mirrors->wantedUploads.add({range, allocation, name});
  if (std::exchange(hasHelper, true)) return;
  static thread_local const CancelAtExit cancelAtExit;
  boundary::watchForks();
  trace("upload in the background");
  startHelper(uploadAll);
}

} // namespace looplift
