// What host code says that it is about to do: it touches a range, or fills or copies one. Fills and
// copies run on the device where the data is there.
#include "boundary/libc/Process.h"
#include "device/Activity.h"
#include "device/Device.h"
#include "looplift/host.h"
#include "memory/faults/HostAccess.h"
#include "memory/mirrors/DeviceAccess.h"
#include "memory/mirrors/Lock.h"
#include "region/HostLoop.h"

namespace looplift {
namespace {

/// Empty if the bounds are no array's. An unsigned one may look negative here.
Interval elements(looplift_address array, long unit, long first, long end) {
  constexpr long far = 1L << 46;
  if (!array || unit <= 0 || first >= end || first < -far / unit || end > far / unit) return {};
  return {addressOf(array) + first * unit, addressOf(array) + end * unit};
}

bool mayLeaveOnDevice(const LockedMirrors &mirrors) {
  return mirrors->deviceRunning() && !hostloop::verifying() && !boundary::readyDevice(*mirrors);
}

/// Null unless one mirror holds the range, and some of it is current on the device.
Mirror *residentMirror(const LockedMirrors &mirrors, Interval range) {
  Mirror *mirror = mirrors->find(range.first);
  return mirror && mirror->host.contains(range) && mirror->onDevice.overlaps(range) &&
                 !mirror->hasVanished()
             ? mirrors->obtain(mirror->host, mirror->allocation)
             : nullptr;
}

/// The device sets single bytes, so a longer pattern is laid down once and then doubled.
void repeat(char *device, const char *pattern, std::size_t unit, std::size_t bytes) {
  if (std::all_of(pattern, pattern + unit, [&](char byte) { return byte == pattern[0]; }))
    return device::fill(device, pattern[0], bytes);
  copyToDevice(device, pattern, unit, "a value");
  for (std::size_t done = unit; done < bytes; done *= 2)
    device::copy(device + done, device, std::min(done, bytes - done));
}

bool fillOnDevice(const LockedMirrors &mirrors, Interval to, const char *value, std::size_t unit) {
  mirrors->beginRegion();
  Mirror *target = residentMirror(mirrors, to);
  if (!target) return false;
  DeviceAccess::bracket({{target, to, DeviceUse::Overwrites, target->name.data()}}, [&] {
    const Activity activity(Activity::OnDevice, "fill", to.size());
    repeat(target->deviceAddress(to.first), value, unit, to.size());
  });
  return true;
}

bool copyOnDevice(const LockedMirrors &mirrors, Interval to, Interval from) {
  mirrors->beginRegion();
  const Mirror *resident = to.overlaps(from) ? nullptr : residentMirror(mirrors, from);
  if (!resident) return false;
  const bool savesUpload =
      resident->onDevice.covers(from) && pages::mayFault(to, HostAccess::Write);
  if (!savesUpload && !resident->staleOnHost.overlaps(from)) return false;
  const std::optional<Allocation> object = mirrors->allocationAt(to.first);
  if (!object || !object->extent.contains(to) || !object->pages().overlaps(to)) return false;
  Mirror *target = mirrors->obtain(object->extent, *object);
  Mirror *source = mirrors->find(from.first);
  if (!target || !source) return false;
  const char *name = target->name[0] != '\0' ? target->name.data() : "a copy";
  DeviceAccess::bracket({{source, from, DeviceUse::Reads, source->name.data()},
                         {target, to, DeviceUse::Overwrites, name}},
                        [&] {
                          const Activity activity(Activity::OnDevice, "copy", to.size());
                          device::copy(target->deviceAddress(to.first),
                                       source->deviceAddress(from.first), to.size());
                        });
  return true;
}

} // namespace
} // namespace looplift

using namespace looplift;

void looplift_host_reads(looplift_address array, long unit, long first, long end) {
  host::prepare(elements(array, unit, first, end), HostAccess::Read);
}

void looplift_host_writes(looplift_address array, long unit, long first, long end) {
  host::prepare(elements(array, unit, first, end), HostAccess::Write);
}

void looplift_host_overwrites(looplift_address array, long unit, long first, long end) {
  host::prepareToOverwrite(elements(array, unit, first, end));
}

int looplift_try_fill(void *to, const void *value, unsigned long unit, unsigned long count) {
  const Interval range = Interval::at(to, unit * count);
  if (!pages::mayFault(range, HostAccess::Write)) return 0;
  const LockedMirrors mirrors;
  if (mayLeaveOnDevice(mirrors) &&
      fillOnDevice(mirrors, range, static_cast<const char *>(value), unit))
    return 1;
  mirrors->overwriteOnHost(range);
  return 0;
}

int looplift_try_copy(void *to, const void *from, unsigned long bytes) {
  const Interval target = Interval::at(to, bytes);
  const Interval source = Interval::at(from, bytes);
  if (!pages::mayFault(target, HostAccess::Write) && !pages::mayFault(source, HostAccess::Read))
    return 0;
  const LockedMirrors mirrors;
  if (mayLeaveOnDevice(mirrors) && copyOnDevice(mirrors, target, source)) return 1;
  mirrors->toHost(source, HostAccess::Read);
  mirrors->overwriteOnHost(target);
  return 0;
}

int looplift_may_be_stale(const void *first, unsigned long bytes) {
  return pages::mayFault(Interval::at(first, bytes), HostAccess::Read) ? 1 : 0;
}
