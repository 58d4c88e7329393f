// The entry points of looplift/runtime.h.
#include "Interface.h"

#include "Device.h"
#include "Mirrors.h"
#include "Report.h"
#include "Settings.h"
#include "looplift/host.h"
#include "looplift/runtime.h"

#include <thread>
#include <utility>

namespace looplift {

thread_local void *userStream = nullptr;

namespace {

std::atomic<long> adoptedBlocks = 0;

void needDevice(const LockedMirrors &mirrors, const char *function) {
  const char *reason =
      settings().offload == Offload::Never ? "LOOPLIFT_OFFLOAD is never" : mirrors->startDevice();
  if (reason) fail(looplift_device_error, "%s needs the device, but %s", function, reason);
}

} // namespace

bool hasAdoptedMemory() { return adoptedBlocks.load(std::memory_order_relaxed) != 0; }

} // namespace looplift

using namespace looplift;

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
    if (mirrors->deviceRunning() && device::addCallback(function, data)) return mirrors->issued();
  }
  function(data);
}

void *looplift_borrow(const void *host, size_t bytes, looplift_access access) {
  const LockedMirrors mirrors;
  needDevice(mirrors, "looplift_borrow");
  const Interval range = Interval::at(host, bytes);
  Mirror *mirror = mirrors->find(range.first);
  const std::optional<Interval> object = mirror ? mirror->host : allocations::find(range.first);
  if (!object || !object->contains(range) || object->size() < smallestResident)
    fail("looplift_borrow: the %zu bytes at %p are not within one known allocation of %zu bytes "
         "or more",
         bytes, host, smallestResident);
  mirrors->beginRegion();
  mirror = mirrors->obtain(*object);
  if (!mirror)
    fail(looplift_out_of_memory, "looplift_borrow: the device has no room for %zu bytes",
         object->size());
  if (access != looplift_overwrites) mirrors->toDevice(*mirror, range, "a borrowed array");
  // The program's launch is a foreign call, which would fetch bytes that are about to change.
  if (access != looplift_reads) mirrors->overwriteOnHost(range);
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
  if (access != looplift_reads) mirrors->wroteOnDevice(*mirror, range);
  if (!mirrors->deviceRunning()) return;
  device::follow(userStream);
  mirrors->issued();
  if (!looplift_lazy) mirrors->toHost(*mirror, range, HostAccess::Write);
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
  const Mirror *mirror = mirrors->find(addressOf(device));
  if (!mirror || !mirror->adopted) fail("looplift_disown: %p was not adopted", device);
  mirrors->wait();
  mirrors->drop(mirror->host);
  --adoptedBlocks;
}

// Translated code then calls these without bringing its data home.
#define LOOPLIFT_MARK(name)                                                                        \
  LOOPLIFT_DECLARE(looplift_##name);                                                               \
  LOOPLIFT_DEFINE(looplift_##name)
LOOPLIFT_MARK(wait)
LOOPLIFT_MARK(use_stream)
LOOPLIFT_MARK(event_record)
LOOPLIFT_MARK(event_reached)
LOOPLIFT_MARK(event_wait)
LOOPLIFT_MARK(event_free)
LOOPLIFT_MARK(add_callback)
LOOPLIFT_MARK(borrow)
LOOPLIFT_MARK(give_back)
LOOPLIFT_MARK(adopt)
LOOPLIFT_MARK(disown)
LOOPLIFT_MARK(on_error)
