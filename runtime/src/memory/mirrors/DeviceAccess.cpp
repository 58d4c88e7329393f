#include "memory/mirrors/DeviceAccess.h"

#include "device/Activity.h"
#include "memory/mirrors/Mirrors.h"
#include "support/Unchecked.h"

#include <cstring>
#include <utility>

namespace looplift {
namespace {

const IntervalSet &guardsFor(const DeviceUse &use) {
  return use.kind == DeviceUse::Reads ? use.mirror->onDevice : use.mirror->staleOnHost;
}

bool isReady(const DeviceUse &use) {
  return use.mirror->adopted || guardsFor(use).covers(use.range);
}

Mirror::Shadow &addShadow(PrivateMap<Address, Mirror::Shadow> &shadows, Interval range) {
  eraseShadows(shadows, range);
  Mirror::Shadow &shadow = shadows[range.end];
  shadow.range = range;
  shadow.bytes.resize(range.size());
  return shadow;
}

/// Stores only the bytes that the device changed, since the others may belong to another thread,
/// or to a message in flight.
[[gnu::no_sanitize("address", "thread")]] void storeChanges(char *host, const char *before,
                                                            const char *after, std::size_t bytes) {
  constexpr std::uint64_t lowBits = ~std::uint64_t{0} / 0xff;
  for (std::size_t first = 0; first < bytes; first += sizeof(UnalignedWord)) {
    if (first + sizeof(UnalignedWord) <= bytes) {
      const std::uint64_t word = *reinterpret_cast<const UnalignedWord *>(after + first);
      const std::uint64_t changes = word ^ *reinterpret_cast<const UnalignedWord *>(before + first);
      if (changes == 0) continue;
      if (const bool allChanged = ((changes - lowBits) & ~changes & lowBits << 7) == 0;
          allChanged) {
        *reinterpret_cast<UnalignedWord *>(host + first) = word;
        continue;
      }
    }
    // A store to a spare byte costs less than a branch that cannot be predicted.
    char spare = 0;
    for (std::size_t at = first; at < std::min(first + sizeof(UnalignedWord), bytes); ++at)
      *static_cast<volatile char *>(before[at] != after[at] ? host + at : &spare) = after[at];
  }
}

/// Small blocks move with their neighbours, of which only a few may change between launches.
Interval changedPart(Mirror::Shadow &shadow, Interval range) {
  const auto step = [&] { return std::min<std::size_t>(range.size(), 1024); };
  const auto isSame = [&](Address first) {
    return equalUnchecked(shadow.at(first), pointerTo(first), step());
  };
  while (!range.empty() && isSame(range.first)) range.first += step();
  while (!range.empty() && isSame(range.end - step())) range.end -= step();
  return range;
}

void mergeHome(Mirror &mirror, Mirror::Shadow &shadow, Interval range) {
  constexpr std::size_t chunkBytes = 16 << 20;
  PrivateVector<char> results(std::min(range.size(), chunkBytes));
  for (Address first = range.first; first < range.end; first += chunkBytes) {
    const std::size_t bytes = std::min(range.end - first, chunkBytes);
    copyToHost(results.data(), mirror.deviceAddress(first), bytes, mirror.name.data());
    storeChanges(pointerTo(first), shadow.at(first), results.data(), bytes);
    if (shadow.range.size() <= largestShadow) std::memcpy(shadow.at(first), results.data(), bytes);
  }
}

} // namespace

void DeviceAccess::begin(std::span<const DeviceUse> uses, Account *account) {
  account_ = account;
  deviceMayBeBusy.store(true, std::memory_order_relaxed);
  bool allReady = true;
  for (const DeviceUse &use : uses) {
    allReady &= isReady(use);
    if (use.kind == DeviceUse::Reads) continue;
    eraseShadows(use.mirror->loaded, use.range);
    use.mirror->writer = account;
    use.mirror->writes.add(use.range, device::currentStep);
    if (use.mirror->writesToMark == 0) continue;
    --use.mirror->writesToMark;
    marks_ = true;
  }
  if (allReady) return;

  // Overwrites go first, so that reads of the same bytes find nothing to upload.
  for (const bool overwrites : {true, false})
    for (const DeviceUse &use : uses) {
      if ((use.kind == DeviceUse::Overwrites) != overwrites || isReady(use)) continue;
      use.mirror->rename(use.name);
      if (!use.mirror->onDevice.covers(use.range)) use.mirror->uploader = account;
      use.mirror->guard(use.range, use.kind == DeviceUse::Reads ? pages::ReadOnly : pages::NoAccess,
                        overwrites ? use.range : Interval{});
    }
  // A read may have guarded a page that is too pinned for a write of it.
  for (const DeviceUse &use : uses)
    if (use.kind != DeviceUse::Reads)
      for (const Interval part : use.mirror->staleOnHost.missing(use.range))
        use.mirror->open(part, HostAccess::Write);
  PrivateVector<DeviceUse> byMirror(uses.begin(), uses.end());
  std::ranges::sort(byMirror, {}, [](const DeviceUse &use) { return use.range.first; });
  for (auto first = byMirror.begin(); first != byMirror.end();) {
    Mirror &mirror = *first->mirror;
    const auto end = std::find_if(first, byMirror.end(),
                                  [&](const DeviceUse &use) { return use.mirror != &mirror; });
    if (!mirror.adopted) uploadUnguarded(mirror, {first, end});
    first = end;
  }
}

void DeviceAccess::uploadUnguarded(Mirror &mirror, std::span<const DeviceUse> uses) {
  // The unguarded bytes that are used in each way, or in a later one.
  std::array<IntervalSet, DeviceUse::Overwrites + 1> bytes;
  for (const DeviceUse &use : uses)
    for (const Interval part : mirror.onDevice.missing(use.range))
      for (int kind = 0; kind <= use.kind; ++kind) bytes[kind].add(part);

  for (const Interval range : bytes[DeviceUse::Reads].within(allMemory)) {
    // Memory of unknown extent may hold a sanitizer's poison, which a plain copy would report.
    bool needsShadow = range.size() <= largestShadow || mirror.mayHoldOthers;
    for (const Interval written : bytes[DeviceUse::Writes].within(range)) {
      needsShadow |= !bytes[DeviceUse::Fills].covers(written);
      writeBacks_.push_back({&mirror, written});
    }
    if (Mirror::Shadow *known = shadowOf(mirror.shadows, range)) {
      const Interval changed = changedPart(*known, range);
      if (changed.empty()) continue;
      if (changed.size() < range.size() && !bytes[DeviceUse::Overwrites].covers(range)) {
        copyUnchecked(known->at(changed.first), pointerTo(changed.first), changed.size());
        upload(mirror, known->at(changed.first), changed);
        continue;
      }
    }
    eraseShadows(mirror.shadows, range);
    if (bytes[DeviceUse::Overwrites].covers(range)) continue;
    const char *from = pointerTo(range.first);
    if (needsShadow) {
      char *copy = addShadow(mirror.shadows, range).bytes.data();
      copyUnchecked(copy, from, range.size());
      from = copy;
    }
    upload(mirror, from, range);
  }
  if (bytes[DeviceUse::Reads].empty()) return;
  writeBacks_.push_back({&mirror, {}});
  mirror.vacated = device::currentStep;
}

void DeviceAccess::upload(Mirror &mirror, const char *from, Interval range) {
  copyToDevice(mirror.deviceAddress(range.first), from, range.size(), mirror.name.data());
  mirror.writes.add(range, device::currentStep);
  charge(account_, secondsToCopy(range.size()));
}

void DeviceAccess::end() {
  if (std::exchange(marks_, false)) device::markStep();
  ++device::currentStep;
  for (const auto &[mirror, range] : std::exchange(writeBacks_, {})) {
    charge(account_, secondsToCopy(range.size()));
    if (range.empty()) {
      std::erase_if(mirror->shadows,
                    [](const auto &entry) { return entry.second.range.size() > largestShadow; });
    } else if (Mirror::Shadow *shadow = shadowOf(mirror->shadows, range)) {
      mergeHome(*mirror, *shadow, range);
    } else {
      copyToHost(pointerTo(range.first), mirror->deviceAddress(range.first), range.size(),
                 mirror->name.data());
      if (range.size() <= largestShadow)
        copyUnchecked(addShadow(mirror->shadows, range).bytes.data(), pointerTo(range.first),
                      range.size());
    }
  }
}

void readCurrent(Mirror &mirror, char *value, Interval range, Interval written) {
  if (Mirror::Shadow *known = shadowOf(mirror.loaded, range))
    return void(std::memcpy(value, known->at(range.first), range.size()));
  if (!mirror.buffer.memory) mirror.open(range, HostAccess::Read);
  constexpr std::size_t mostRemembered = 256;
  constexpr std::size_t largestScalar = 16;
  constexpr unsigned mostSingleLoads = 8;
  const bool isScalar = range.size() <= largestScalar && mirror.loaded.size() < mostRemembered;
  if (!isScalar || ++mirror.singleLoads > mostSingleLoads) {
    IntervalSet window;
    window.add(pagesAround(mirror.windowAround(range, HostAccess::Read)));
    window.remove(pagesAround(written));
    for (const Interval part : window.within(allMemory)) mirror.open(part, HostAccess::Read);
  }
  for (const Interval part : mirror.staleOnHost.missing(range))
    copyUnchecked(value + (part.first - range.first), pointerTo(part.first), part.size());
  for (const Interval part : mirror.staleOnHost.within(range & mirror.host)) {
    copyToHost(value + (part.first - range.first), mirror.deviceAddress(part.first), part.size(),
               mirror.name.data());
    charge(mirror.writer, secondsToCopy(part.size()));
  }
  if (isScalar && mirror.onDevice.covers(range))
    std::memcpy(addShadow(mirror.loaded, range).bytes.data(), value, range.size());
}

} // namespace looplift
