#include "api/emulated/Race.h"

#include <cstring>

namespace looplift {
namespace {

constexpr std::size_t largestArray = 1 << 20;

PrivateVector<char> copyOf(Interval memory) {
  PrivateVector<char> bytes(memory.size());
  std::memcpy(bytes.data(), pointerTo(memory.first), memory.size());
  return bytes;
}

/// Otherwise two blocks may rightly store parts of one unit, such as two members of a struct.
bool storesWholeUnits(const ArrayUse &use, std::size_t unit) {
  return use.type.kind != ValueType::Record && (use.use & Bytes) == 0 &&
         static_cast<std::size_t>(use.type.bytes) == unit &&
         (use.base | use.range.first | use.range.end) % unit == 0;
}

} // namespace

Race::Race(const Region::State &state) {
  for (const ArrayUse &use : state.uses) {
    if (!use.mirror || !use.writes()) continue;
    const std::size_t unit = use.type.bytes;
    Interval written;
    bool isRegular = true;
    for (const ArrayUse &other : state.uses) {
      if (other.mirror != use.mirror || !other.writes()) continue;
      written = written | other.range;
      isRegular &= storesWholeUnits(other, unit);
    }
    const Interval memory = Interval::at(use.mirror->deviceAddress(written.first), written.size());
    if (!isRegular || memory.size() > largestArray ||
        std::ranges::count(arrays_, memory, &Array::memory) > 0)
      continue;
    arrays_.push_back({memory, unit, copyOf(memory), {}, PrivateVector<bool>(memory.size())});
  }
}

void Race::share(const void *target, std::size_t bytes) {
  const Interval range = Interval::at(target, bytes);
  for (Array &array : arrays_)
    if (array.memory.contains(range))
      std::fill_n(array.isShared.begin() + (range.first - array.memory.first), bytes, true);
}

void Race::beginSecondBlock() {
  for (Array &array : arrays_) {
    array.afterFirst = copyOf(array.memory);
    for (std::size_t at = 0; at < array.memory.size(); ++at)
      if (array.isShared[at]) array.atStart[at] = array.afterFirst[at];
    std::memcpy(pointerTo(array.memory.first), array.atStart.data(), array.memory.size());
  }
}

void Race::finish() {
  for (const Array &array : arrays_) {
    char *const memory = pointerTo(array.memory.first);
    for (std::size_t at = 0; at < array.memory.size(); at += array.unit)
      if (std::memcmp(memory + at, &array.atStart[at], array.unit) == 0)
        std::memcpy(memory + at, &array.afterFirst[at], array.unit);
  }
}

} // namespace looplift
