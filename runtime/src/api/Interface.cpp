// The entry points of looplift/runtime.h.
#include "region/Interop.h"

#include "boundary/libc/Process.h"
#include "device/Device.h"
#include "looplift/runtime.h"
#include "memory/host/Pins.h"
#include "memory/mirrors/DeviceAccess.h"
#include "memory/mirrors/Lock.h"
#include "trace/Report.h"
#include "trace/Settings.h"

#include <thread>
#include <utility>

namespace looplift {

namespace {

constexpr const char *borrowedArray = "a borrowed array";

void needDevice(const LockedMirrors &mirrors, const char *function) {
  const char *reason = settings().offload == Offload::Never ? "LOOPLIFT_OFFLOAD is never"
                                                            : boundary::readyDevice(*mirrors);
  if (reason) fail(looplift_device_error, "%s needs the device, but %s", function, reason);
}

/// Whole pages would be uploaded for the neighbours of the bytes that the program's kernels write.
void pinSharedPages(Mirrors &mirrors, const Mirror &mirror, Interval range) {
  for (const Address edge : {range.first, range.end - 1}) {
    const Interval page = pagesAround(Interval::at(edge, 1));
    if (!range.contains(page & mirror.host))
      mirrors.pin(mirror.deviceAddress(range.first), page, HostAccess::Write);
  }
}

} // namespace

} // namespace looplift

using namespace looplift;

void looplift_wait() { LockedMirrors()->wait(); }

void *looplift_use_stream(void *stream) { return std::exchange(userStream, stream); }

looplift_event *looplift_event_record() {
  const LockedMirrors mirrors;
  return mirrors->deviceRunning() ? static_cast<looplift_event *>(device::recordEvent()) : nullptr;
}

int looplift_event_reached(looplift_event *event) {
  const LockedMirrors mirrors;
  return !event || !mirrors->deviceRunning() || device::hasReached(event) ? 1 : 0;
}

void looplift_event_wait(looplift_event *event) {
  // Other threads may issue work in between.
  while (!looplift_event_reached(event)) std::this_thread::yield();
}

void looplift_event_free(looplift_event *event) {
  const LockedMirrors mirrors;
  if (event && mirrors->deviceRunning()) device::releaseEvent(event);
}

void looplift_add_callback(void (*function)(void *), void *data) {
  {
    const LockedMirrors mirrors;
    if (mirrors->deviceRunning() && device::addCallback(function, data)) {
      deviceMayBeBusy = true;
      return;
    }
  }
  function(data);
}

void *looplift_borrow(const void *host, size_t bytes, looplift_access access) {
  const LockedMirrors mirrors;
  needDevice(mirrors, "looplift_borrow");
  const Interval range = Interval::at(host, bytes);
  std::optional<Allocation> object = mirrors->allocationAt(range.first);
  if (!object) object = allocations::bound(range.first, __builtin_frame_address(0));
  if (!object || !object->extent.contains(range))
    fail("looplift_borrow: the %zu bytes at %p are not within one known allocation", bytes, host);
  mirrors->beginRegion();
  Mirror *mirror = mirrors->obtain(object->extent, *object);
  if (!mirror)
    fail(looplift_out_of_memory, "looplift_borrow: the device has no room for %zu bytes",
         object->extent.size());
  if (access != looplift_reads) pinSharedPages(*mirrors, *mirror, range);
  if (access != looplift_overwrites)
    DeviceAccess::bracket({{mirror, range, DeviceUse::Reads, borrowedArray}}, [] {});
  ++mirror->borrowers;
  device::precede(userStream);
  return mirror->deviceAddress(range.first);
}

void looplift_give_back(const void *host, size_t bytes, looplift_access access) {
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  const Interval range = Interval::at(host, bytes);
  Mirror *mirror = mirrors->find(range.first);
  if (!mirror || mirror->borrowers == 0 || !mirror->host.contains(range))
    fail("looplift_give_back: the %zu bytes at %p were not borrowed", bytes, host);
  --mirror->borrowers;
  if (access != looplift_reads) pins::remove(mirror->deviceAddress(range.first));
  if (!mirrors->deviceRunning()) return;
  device::follow(userStream);
  deviceMayBeBusy = true;
  if (access != looplift_reads) {
    eraseShadows(mirror->shadows, range);
    DeviceAccess::bracket({{mirror, range, DeviceUse::Overwrites, borrowedArray}}, [] {});
  }
  mirrors->dropIfUnguarded(range.first);
}

void looplift_adopt(void *device, size_t bytes) {
  const LockedMirrors mirrors;
  needDevice(mirrors, "looplift_adopt");
  if (const char *reason = device::checkMemory(device))
    fail("looplift_adopt: %p %s", device, reason);
  if (!mirrors->adopt(Interval::at(device, bytes)))
    fail("looplift_adopt: the %zu bytes at %p are none, or overlap memory in use", bytes, device);
  ++adoptedBlocks;
}

void looplift_disown(void *device) {
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  Mirror *mirror = mirrors->find(addressOf(device));
  if (!mirror || !mirror->adopted) fail("looplift_disown: %p was not adopted", device);
  mirrors->wait();
  mirrors->disown(*mirror);
  --adoptedBlocks;
}
