#include "memory/mirrors/Mirror.h"

#include "device/Activity.h"
#include "memory/host/Pins.h"
#include "trace/Report.h"

#include <cerrno>
#include <cstring>

namespace looplift {
namespace {

/// A miss takes as long as copying a megabyte does, so windows soon grow fast. The first few stay
/// small, for programs that look at a corner or an edge.
Address windowBytes(unsigned misses) {
  constexpr std::array<unsigned, 10> firstShifts{0, 0, 0, 0, 1, 2, 3, 4, 6, 8};
  constexpr unsigned largestShift = 30;
  return pageBytes << (misses < firstShifts.size() ? firstShifts[misses]
                                                   : std::min(misses - 1, largestShift));
}

void mustProtect(Interval pages, pages::State state) {
  // Memory that is gone needs no opening.
  if (pages::protect(pages, state) || (errno == ENOMEM && !pages::isMapped(pages))) return;
  pages::failToOpen();
}

} // namespace

Mirror::Shadow *shadowOf(PrivateMap<Address, Mirror::Shadow> &shadows, Interval range) {
  const auto found = shadows.upper_bound(range.first);
  return found != shadows.end() && found->second.range.contains(range) ? &found->second : nullptr;
}

void eraseShadows(PrivateMap<Address, Mirror::Shadow> &shadows, Interval range) {
  auto next = shadows.upper_bound(range.first);
  while (next != shadows.end() && next->second.range.overlaps(range)) next = shadows.erase(next);
}

void Mirror::rename(const char *text) {
  if (text != name.data()) std::strncpy(name.data(), text, name.size() - 1);
}

void Mirror::record(Interval pages, pages::State state) {
  const std::size_t staleBefore = staleOnHost.ranges();
  const std::size_t before = onDevice.ranges() + staleBefore;
  state == pages::Open ? onDevice.remove(pages) : onDevice.add(pages);
  state == pages::NoAccess ? staleOnHost.add(pages) : staleOnHost.remove(pages);
  guardedRuns += onDevice.ranges() + staleOnHost.ranges() - before;
  staleRuns += staleOnHost.ranges() - staleBefore;
  isUntouched &= state == pages::NoAccess;
  pages::mark(pages, state);
  if (state != pages::Open) return;
  vacated = device::currentStep;
  eraseShadows(loaded, pages);
  chargeForUpload(pages);
}

/// An upload that stays of use is an investment, and costs its loop nothing.
void Mirror::chargeForUpload(Interval pages) {
  const std::size_t spoilt = std::min(pages.size(), uploadedBytes);
  uploadedBytes -= spoilt;
  charge(uploader, secondsToUpload(spoilt));
}

void Mirror::guard(Interval range, pages::State state, Interval overwritten) {
  if (isConstant && state == pages::NoAccess) return;
  const Interval wanted = pagesAround(range) & guardable;
  const Intervals parts = (state == pages::NoAccess ? staleOnHost : onDevice).missing(wanted);
  if (parts.empty()) return;
  for (const Interval part : parts) pages::mark(part, state);
  const IntervalSet pinned = isConstant ? IntervalSet() : pins::obstacles(wanted, state);
  for (const Interval part : parts) {
    for (const Interval free : pinned.missing(part)) guardFree(free, state, overwritten);
    for (const Interval held : pinned.within(part)) {
      discard(held);
      pages::mark(held, pages::Open);
    }
  }
}

void Mirror::guardNewBlock() {
  isUntouched = pages::protect(guardable, pages::NoAccess);
  if (isUntouched)
    record(guardable, pages::NoAccess);
  else
    mustProtect(guardable, pages::Open);
}

void Mirror::guardFree(Interval pages, pages::State state, Interval overwritten) {
  IntervalSet uploads;
  for (const Interval gap : onDevice.missing(pages)) uploads.add(gap & host);
  uploads.remove(overwritten);
  // Other threads' stores must fault from before the upload on.
  bool isGuarded = true;
  for (const Interval part : uploads.within(pages))
    isGuarded = isGuarded && (isConstant || pages::protect(pagesAround(part), pages::ReadOnly));
  for (const Interval part : isGuarded ? uploads.within(pages) : Intervals()) {
    copyToDevice(deviceAddress(part.first), pointerTo(part.first), part.size(), name.data(),
                 vacated);
    uploadedBytes += part.size();
    writes.add(part, device::currentStep);
  }
  isGuarded = isGuarded && (state == pages::ReadOnly || pages::protect(pages, state));
  // With no mappings left in the process, the pages go home after each loop.
  if (!isGuarded) mustProtect(pages, pages::Open);
  eraseShadows(shadows, pages);
  record(pages, isGuarded ? state : pages::Open);
}

void Mirror::download(Interval pages, pages::State state) {
  if (!buffer.memory) {
    mustProtect(pages, state);
    return record(pages, state);
  }
  if (deviceLost())
    fail(looplift_device_error, "results are still on the device, which has failed");
  charge(writer, secondsToFetch(pages.size()));
  while (!pages.empty()) {
    pages::Aside aside(pages);
    const Interval done =
        aside.pages().empty() ? Interval::at(pages.first, pageBytes) : aside.pages();
    if (const Interval part = aside.pages() & host; !part.empty())
      copyToHost(aside.at(part.first), deviceAddress(part.first), part.size(), name.data(),
                 stepBeforeDownload(part));
    aside.finish(state);
    record(done, state);
    pages.first = done.end;
  }
}

void Mirror::open(Interval range, HostAccess access) {
  const Interval pages = pagesAround(range) & guardable;
  for (const Interval part : staleOnHost.within(pages))
    download(part, access == HostAccess::Read ? pages::ReadOnly : pages::Open);
  if (access == HostAccess::Write) discard(pages);
}

void Mirror::discard(Interval range) {
  for (const Interval part : onDevice.within(pagesWithin(range))) {
    if (!isConstant) mustProtect(part, pages::Open);
    record(part, pages::Open);
  }
}

Interval Mirror::windowAround(Interval range, HostAccess access) {
  const Address bytes = windowBytes(misses[static_cast<int>(access)]++);
  range = range & guardable;
  // The access names enough by itself.
  if (range.size() > bytes) return range;
  return Interval{roundDown(range.first, bytes), roundUp(range.end, bytes)} & guardable;
}

device::Step Mirror::stepBeforeDownload(Interval range) {
  constexpr int writesInStep = 4;
  const device::Step last = writes.lastIn(range);
  if (last + 1 < device::currentStep) writesToMark = writesInStep;
  return last;
}

bool Mirror::hasVanished() const {
  // The wrappers see the end of what they saw mapped. For a constant mapping, such as a file of
  // weights, to ask as well would cost each launch a system call.
  const bool mayVanish = (allocation.kind == Allocation::Mapping && !isConstant) ||
                         allocation.kind == Allocation::Lent;
  return mayVanish && !onDevice.empty() && pages::isWritable(onDevice.first());
}

} // namespace looplift
