// Fills and copies that host code asks for, done on the device where the data is there.
#include "Activity.h"
#include "Device.h"
#include "HostLoop.h"
#include "KeepErrno.h"
#include "Mirrors.h"
#include "looplift/host.h"

#include <cstring>

namespace looplift {
namespace {

/// False if the caller's caller might read the result without fetching it.
bool mayLeaveOnDevice(const LockedMirrors &mirrors) {
  return looplift_lazy && mirrors->deviceRunning() && !hostloop::verifying();
}

Mirror *mirrorAround(const LockedMirrors &mirrors, Interval range) {
  Mirror *mirror = mirrors->find(range.first);
  return mirror && mirror->host.contains(range) && !mirror->adopted ? mirror : nullptr;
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
  Mirror *target = mirrorAround(mirrors, to);
  if (!target || !target->onDevice.overlaps(to)) return false;
  const Activity activity(Activity::OnDevice, "fill", to.size());
  mirrors->wroteOnDevice(*target, to);
  repeat(target->deviceAddress(to.first), value, unit, to.size());
  return true;
}

bool copyOnDevice(const LockedMirrors &mirrors, Interval to, Interval from) {
  Mirror *source = mirrorAround(mirrors, from);
  if (!source || to.overlaps(from)) return false;
  Mirror *target = mirrorAround(mirrors, to);
  const bool savesUpload = source->onDevice.covers(from) && target && target->onDevice.overlaps(to);
  if (!savesUpload && !source->staleOnHost.overlaps(from)) return false;

  const std::optional<Interval> object = target ? target->host : allocations::find(to.first);
  if (!object || !object->contains(to) || object->size() < smallestResident) return false;
  mirrors->beginRegion();
  mirrors->obtain(source->host);
  target = mirrors->obtain(*object);
  if (!target) return false;
  mirrors->toDevice(*source, from, source->name.c_str());
  if (target->name.empty()) target->name = "a copy of " + source->name;
  const Activity activity(Activity::OnDevice, "copy", to.size());
  mirrors->wroteOnDevice(*target, to);
  device::copy(target->deviceAddress(to.first), source->deviceAddress(from.first), to.size());
  return true;
}

} // namespace
} // namespace looplift

using namespace looplift;

int looplift_try_fill(void *to, const void *value, unsigned long unit, unsigned long count) {
  const Interval range = Interval::at(to, unit * count);
  if (!mayNeedTransfer(range, HostAccess::Write)) return 0;
  const KeepErrno keep;
  const LockedMirrors mirrors;
  if (mayLeaveOnDevice(mirrors) &&
      fillOnDevice(mirrors, range, static_cast<const char *>(value), unit)) {
    mirrors->issued();
    return 1;
  }
  mirrors->overwriteOnHost(range);
  return 0;
}

int looplift_try_copy(void *to, const void *from, unsigned long bytes) {
  const Interval target = Interval::at(to, bytes);
  const Interval source = Interval::at(from, bytes);
  if (!mayNeedTransfer(target, HostAccess::Write) && !mayNeedTransfer(source, HostAccess::Read))
    return 0;
  const KeepErrno keep;
  const LockedMirrors mirrors;
  if (mayLeaveOnDevice(mirrors) && copyOnDevice(mirrors, target, source)) {
    mirrors->issued();
    return 1;
  }
  mirrors->toHost(source, HostAccess::Read);
  mirrors->overwriteOnHost(target);
  return 0;
}

int looplift_may_be_stale(const void *first, unsigned long bytes) {
  return mayNeedTransfer(Interval::at(first, bytes), HostAccess::Read) ? 1 : 0;
}
