#include "Mirrors.h"

#include "Activity.h"
#include "Device.h"
#include "Guards.h"
#include "Report.h"
#include "Settings.h"
#include "Startup.h"
#include "looplift/host.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdlib>

namespace looplift {
namespace {

std::atomic<bool> dataWantedAtExit = false;
thread_local int locksHeld = 0;

/// Counts, for each hashed granule of addresses, the mirrors on it that need attention.
class Marks {
public:
  void change(Interval range, int by) {
    for (Address granule = range.first >> shift; granule <= last(range); ++granule)
      counts_[granule % counts_.size()].fetch_add(by, std::memory_order_release);
  }
  /// Some mark must be set.
  bool any(Interval range) const {
    if (range.size() >> shift >= counts_.size()) return true;
    for (Address granule = range.first >> shift; granule <= last(range); ++granule)
      if (counts_[granule % counts_.size()].load(std::memory_order_acquire) != 0) return true;
    return false;
  }

private:
  static constexpr int shift = 16;
  /// Past one lap of the table, further granules add nothing.
  Address last(Interval range) const {
    return std::min((range.end - 1) >> shift, (range.first >> shift) + counts_.size() - 1);
  }
  std::array<std::atomic<int>, 1 << 16> counts_;
};

Marks readMarks;
Marks writeMarks;
std::atomic<long> markedMirrors[2];

void updateMarks(Mirror &mirror) {
  const auto update = [&](Marks &marks, HostAccess access, bool &marked, bool wanted) {
    if (marked == wanted) return;
    marks.change(mirror.host, wanted ? 1 : -1);
    markedMirrors[static_cast<int>(access)] += wanted ? 1 : -1;
    marked = wanted;
  };
  update(readMarks, HostAccess::Read, mirror.markedForReads, !mirror.staleOnHost.empty());
  update(writeMarks, HostAccess::Write, mirror.markedForWrites, !mirror.onDevice.empty());
}

/// A few scattered accesses move just their own bytes; a walk over an array doubles its reach.
Interval widen(Interval range, unsigned misses) {
  constexpr unsigned exactMisses = 4;
  if (misses <= exactMisses) return range;
  const Address reach = Address{64} << std::min(misses - exactMisses, 32U);
  return {range.first - std::min(range.first, reach), range.end + reach};
}

} // namespace

bool mayNeedTransfer(Interval range, HostAccess access) {
  if (range.empty() || markedMirrors[static_cast<int>(access)] == 0) return false;
  return (access == HostAccess::Read ? readMarks : writeMarks).any(range);
}

void keepDataForExit() { dataWantedAtExit = true; }

LockedMirrors::LockedMirrors()
    : mirrors_([]() -> Mirrors & {
        static auto *const instance = new Mirrors;
        return *instance;
      }()) {
  if (locksHeld++ == 0) mirrors_.mutex_.lock();
}

LockedMirrors::~LockedMirrors() {
  if (--locksHeld == 0) mirrors_.mutex_.unlock();
}

const char *Mirrors::startDevice() {
  if (started_ || obstacle()) return obstacle();
  unusable_ = startup::finish();
  if (unusable_) return unusable_;
  workspace_ = static_cast<char *>(device::allocate(Region::workspaceBytes + scalarBytes));
  if (!workspace_) return unusable_ = "the device has no free memory";
  device::fill(workspace_, 0, Region::workspaceHeaderBytes);
  started_ = true;
  __atomic_store_n(&looplift_active, 1, __ATOMIC_RELAXED);

  // Registered after the device's own handler, so that it runs first.
  std::atexit([] {
    const NoThrow noThrow;
    const LockedMirrors mirrors;
    if (dataWantedAtExit) mirrors->wholeToHost(allMemory, HostAccess::Write);
    mirrors->wait();
    mirrors->close("the program is exiting");
  });
  static Mirrors *forking;
  forking = this;
  pthread_atfork(
      [] {
        const NoThrow noThrow;
        looplift_read_everything();
        forking->mutex_.lock();
      },
      [] { forking->mutex_.unlock(); },
      [] {
        forking->close("a forked process cannot use its parent's device");
        forking->mutex_.unlock();
      });
  return nullptr;
}

void Mirrors::close(const char *reason) {
  unusable_ = reason;
  busy_ = false;
}

const char *Mirrors::obstacle() const { return deviceLost() ? "the device has failed" : unusable_; }

Mirror *Mirrors::find(Address inside) {
  const auto found = mirrors_.upper_bound(inside);
  return found != mirrors_.end() && found->second.host.contains(inside) ? &found->second : nullptr;
}

Mirror *Mirrors::obtain(Interval allocation) {
  Mirror *mirror = find(allocation.first);
  if (!mirror) {
    Mirror fresh;
    fresh.host = allocation;
    if (!reserve(fresh)) return nullptr;
    allocations::markMirrored(allocation.first);
    mirror = &mirrors_.insert_or_assign(allocation.end, std::move(fresh)).first->second;
  }
  mirror->lastUse = clock_;
  mirror->misses = 0;
  return mirror;
}

bool Mirrors::adopt(Interval memory) {
  const auto next = mirrors_.upper_bound(memory.first);
  if (memory.empty() || (next != mirrors_.end() && next->second.host.overlaps(memory)))
    return false;
  Mirror &mirror = mirrors_[memory.end];
  mirror.host = memory;
  mirror.buffer.memory = pointerTo(memory.first - memory.first % 16);
  mirror.onDevice.add(memory);
  mirror.adopted = true;
  return true;
}

bool Mirrors::reserve(Mirror &mirror) {
  mirror.guardBytes = guards::bytes();
  // An atomic update of a byte reads the whole word around it.
  const std::size_t wholeWords = (mirror.host.size() + mirror.host.first % 16 + 3) / 4 * 4;
  mirror.buffer = take(wholeWords + 2 * mirror.guardBytes);
  if (mirror.buffer.memory) guards::lay(mirror);
  return mirror.buffer.memory != nullptr;
}

Pool::Buffer Mirrors::take(std::size_t bytes) {
  if (bytes > settings().memoryLimit) return {};
  while (true) {
    const Pool::Buffer buffer = pool_.take(bytes);
    if (buffer.memory) return buffer;
    const auto lastUse = [&](const auto &entry) {
      return entry.second.borrowers > 0 || entry.second.adopted ? clock_ : entry.second.lastUse;
    };
    const auto oldest = std::ranges::min_element(mirrors_, {}, lastUse);
    if (oldest == mirrors_.end() || lastUse(*oldest) == clock_) return {};
    toHost(oldest->second, oldest->second.host, HostAccess::Read);
    drop(oldest->second.host);
  }
}

void Mirrors::toDevice(Mirror &mirror, Interval range, const char *name) {
  mirror.name = name;
  if (mirror.onDevice.covers(range)) return;
  for (const Interval gap : mirror.onDevice.missing(range))
    copyToDevice(mirror.deviceAddress(gap.first), pointerTo(gap.first), gap.size(), name);
  mirror.onDevice.add(range);
  updateMarks(mirror);
}

void Mirrors::wroteOnDevice(Mirror &mirror, Interval range) {
  if (mirror.adopted) return;
  mirror.onDevice.add(range);
  mirror.staleOnHost.add(range);
  updateMarks(mirror);
}

void Mirrors::toHost(Mirror &mirror, Interval range, HostAccess access) {
  if (mirror.adopted) return;
  for (const Interval part : mirror.staleOnHost.within(range)) {
    if (obstacle())
      fail(looplift_device_error, "results are still on the device, but %s", obstacle());
    copyToHost(pointerTo(part.first), mirror.deviceAddress(part.first), part.size(),
               mirror.name.c_str());
  }
  mirror.staleOnHost.remove(range);
  if (access == HostAccess::Write) mirror.onDevice.remove(range);
  updateMarks(mirror);
}

void Mirrors::toHost(Interval range, HostAccess access) {
  for (auto next = mirrors_.upper_bound(range.first);
       next != mirrors_.end() && next->second.host.first < range.end; ++next) {
    Mirror &mirror = next->second;
    const IntervalSet &inTheWay = access == HostAccess::Read ? mirror.staleOnHost : mirror.onDevice;
    if (inTheWay.overlaps(range)) toHost(mirror, widen(range, ++mirror.misses), access);
  }
}

void Mirrors::wholeToHost(Interval range, HostAccess access) {
  for (auto next = mirrors_.upper_bound(range.first);
       next != mirrors_.end() && next->second.host.first < range.end; ++next)
    toHost(next->second, next->second.host, access);
}

void Mirrors::overwriteOnHost(Interval range) {
  for (auto next = mirrors_.upper_bound(range.first);
       next != mirrors_.end() && next->second.host.first < range.end; ++next) {
    next->second.staleOnHost.remove(range);
    toHost(next->second, range, HostAccess::Write);
  }
}

void Mirrors::drop(Interval range) {
  auto next = mirrors_.upper_bound(range.first);
  while (next != mirrors_.end() && next->second.host.first < range.end) {
    const std::size_t bytes = next->second.host.size();
    if (!next->second.staleOnHost.empty() &&
        std::ranges::find(temporarySizes_, bytes) == temporarySizes_.end())
      temporarySizes_[temporaries_++ % temporarySizes_.size()] = bytes;
    discard(next->second);
    next = mirrors_.erase(next);
  }
}

void Mirrors::expect(Interval block) {
  if (!deviceRunning() || std::ranges::find(temporarySizes_, block.size()) == temporarySizes_.end())
    return;
  beginRegion();
  Mirror *mirror = obtain(block);
  if (!mirror) return;
  // Large blocks come from the system as zeros, and some programs count on that.
  device::fill(mirror->deviceAddress(block.first), 0, block.size());
  issued();
  mirror->onDevice.add(block);
  updateMarks(*mirror);
}

void Mirrors::discard(Mirror &mirror) {
  mirror.onDevice = mirror.staleOnHost = {};
  updateMarks(mirror);
  if (!mirror.adopted) pool_.give(mirror.buffer);
  mirror.buffer = {};
}

void Mirrors::wait() {
  if (busy_ && !obstacle()) device::wait();
  busy_ = false;
}

} // namespace looplift
