#include "boundary/mpi/Transfer.h"

#include "device/Activity.h"
#include "memory/host/Pins.h"
#include "memory/mirrors/DeviceAccess.h"
#include "memory/mirrors/Lock.h"
#include "trace/Report.h"

#include <climits>
#include <cstring>

namespace looplift::boundary::mpi {
namespace {

bool isSparse(const Layout &layout) {
  return layout.hull.size() > 4 * static_cast<std::size_t>(layout.bytes) + pageBytes;
}

/// Each strip is a copy of its own, which takes as long as this many more bytes would.
bool hasFewStrips(const Layout &layout) {
  constexpr std::size_t alwaysFew = 256;
  constexpr std::size_t bytesInCopy = 32 << 10;
  return !layout.strips.empty() &&
         layout.strips.size() <= std::max(alwaysFew, layout.hull.size() / bytesInCopy);
}

/// A message is worth taking from the device, or putting there, if its pages would have to be
/// fetched, or if it would take many more bytes off the device than it has.
bool meetsGuards(const Layout &layout, HostAccess access) {
  return pages::mayFault(layout.hull, isSparse(layout) ? access : HostAccess::Read);
}

template <class Copy> void forEachStrip(const Layout &layout, char *packed, Copy copy) {
  for (const Strip &strip : layout.strips) {
    copy(strip, packed);
    packed += strip.rows * strip.bytes;
  }
}

device::Rows rowsOf(const Strip &strip) {
  return {static_cast<std::size_t>(strip.rows), static_cast<std::size_t>(strip.bytes),
          static_cast<std::size_t>(strip.pitch)};
}

bool copyOnDevice(const Layout &layout, char *packed, HostAccess access) {
  if (!meetsGuards(layout, access)) return false;
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  Mirror *mirror = mirrors->find(layout.hull.first);
  if (!mirrors->deviceRunning() || !mirror || !mirror->buffer.memory ||
      !mirror->host.contains(layout.hull) || mirror->hasVanished())
    return false;
  const char *name = mirror->name.data();
  const DeviceUse::Kind kind = access == HostAccess::Read ? DeviceUse::Reads : DeviceUse::Writes;
  DeviceAccess::bracket({{mirror, layout.hull, kind, name}}, [&] {
    forEachStrip(layout, packed, [&](const Strip &strip, char *rows) {
      if (access == HostAccess::Read)
        copyRowsToHost(rows, mirror->deviceAddress(strip.first), rowsOf(strip), name,
                       mirror->stepBeforeDownload(strip.hull()));
      else
        copyRowsToDevice(mirror->deviceAddress(strip.first), rows, rowsOf(strip), name);
    });
  });
  return true;
}

/// Reads or writes the program's buffer, on the side where it is current.
void copy(const Layout &layout, char *packed, HostAccess access) {
  if (copyOnDevice(layout, packed, access)) return;
  forEachStrip(layout, packed, [&](const Strip &strip, char *rows) {
    for (long row = 0; row < strip.rows; ++row, rows += strip.bytes) {
      char *home = pointerTo(strip.first + row * strip.pitch);
      std::memcpy(access == HostAccess::Read ? rows : home,
                  access == HostAccess::Read ? home : rows, strip.bytes);
    }
  });
}

} // namespace

Transfer::~Transfer() { finish(); }

void Transfer::add(const Layout &layout, HostAccess access) {
  if (!isSparse(layout) || layout.strips.empty()) {
    if (!layout.hull.empty()) pinned_.push_back({layout.hull, access});
    return;
  }
  const std::size_t before = pinned_.size();
  for (const Strip &strip : layout.strips)
    if (pinned_.size() > before &&
        pagesAround(pinned_.back().range).overlaps(pagesAround(strip.hull())))
      pinned_.back().range = pinned_.back().range | strip.hull();
    else
      pinned_.push_back({strip.hull(), access});
}

char *Transfer::addMessage(Layout layout, HostAccess access, bool repeats) {
  // Beside a larger message, the rest of its first and last pages counts for little.
  constexpr long largestDense = 256 << 10;
  const bool pays =
      repeats ? isSparse(layout)
              : (isSparse(layout) || layout.bytes <= largestDense) && meetsGuards(layout, access);
  if (!pays || !hasFewStrips(layout) || layout.bytes > INT_MAX) {
    add(layout, access);
    return nullptr;
  }
  std::vector<char> bytes(layout.bytes);
  return packed_.emplace_back(Packed{std::move(layout), access, std::move(bytes)}).bytes.data();
}

void Transfer::start() {
  inFlight_ = true;
  // A message may be short, so one that is received starts as what its buffer holds.
  for (Packed &message : packed_) copy(message.layout, message.bytes.data(), HostAccess::Read);
  if (pinned_.empty()) return;
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  for (const auto &[range, access] : pinned_) mirrors->pin(this, range, access);
}

void Transfer::finish() {
  if (!std::exchange(inFlight_, false)) return;
  if (!pinned_.empty()) {
    const LockedMirrors lock;
    pins::remove(this);
  }
  for (Packed &message : packed_)
    if (message.access == HostAccess::Write)
      copy(message.layout, message.bytes.data(), HostAccess::Write);
}

} // namespace looplift::boundary::mpi
