#include "looplift/rows.hpp"
#include "placement/CostModel.h"
#include "region/Locate.h"
#include "trace/Settings.h"

#include <cstring>
#include <memory>

namespace looplift {
namespace {

struct PackedRow {
  Interval home;
  char *copy;
  bool writes;
};

} // namespace

Addresses allocationOf(const void *inside) {
  const Interval object = extentAround(addressOf(inside));
  return {static_cast<long>(object.first), static_cast<long>(object.end)};
}

struct RowTables::State {
  std::vector<std::unique_ptr<char[]>> copies;
  std::vector<PackedRow> rows;
  double bytes = 0;
  bool hasUnknownRow = false;
  bool filled = false;
};

RowTables::RowTables() : state_(nullptr) {}

RowTables::~RowTables() {
  if (!state_) return;
  for (const PackedRow &row : state_->rows)
    if (state_->filled && row.writes &&
        std::memcmp(pointerTo(row.home.first), row.copy, row.home.size()) != 0)
      std::memcpy(pointerTo(row.home.first), row.copy, row.home.size());
  delete state_;
}

void *RowTables::lay(Region &region, const void *table, long pitch, Dimension rows,
                     Dimension columns, bool writes, long unit, long &stride) {
  // The box may name rows that the program never reaches.
  const Interval known = extentAround(addressOf(table));
  const auto rowAt = [&](long row) {
    const bool exists = known.empty() || known.contains(addressOf(table) + row * pitch);
    return exists ? region.load<Address>(table, row * pitch) : 0;
  };
  stride = std::max(columns.end - columns.first, 1L);
  if (rows.first >= rows.end || columns.first >= columns.end) return nullptr;
  const std::size_t loads = region.state().loads.size();
  std::vector<Address> starts;
  starts.reserve(rows.end - rows.first);
  for (long row = rows.first; row < rows.end; ++row) starts.push_back(rowAt(row));
  region.state().loads.resize(loads);

  const long step = starts.size() > 1 ? static_cast<long>(starts[1] - starts[0]) : stride * unit;
  const bool isEven = std::ranges::adjacent_find(starts, [&](Address a, Address b) {
                        return b != a + step;
                      }) == starts.end();
  if (isEven && step % unit == 0 && extentAround(starts.front()).contains(starts.back())) {
    stride = step / unit;
    return pointerTo(starts.front() - rows.first * step);
  }

  if (!state_) state_ = new State;
  const std::size_t bytes = starts.size() * stride * unit;
  char *copy = state_->copies.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get();
  region.state().packedCopies.push_back(Interval::at(copy, bytes));
  state_->bytes += static_cast<double>(bytes) * (writes ? 2 : 1);
  for (std::size_t row = 0; row < starts.size(); ++row) {
    const Interval box{starts[row] + columns.first * unit, starts[row] + columns.end * unit};
    // A row that is indexed from one starts before its allocation.
    Interval object = extentAround(starts[row]);
    if (!object.overlaps(box) && columns.first > 0 && !extentAround(box.first).empty())
      object = extentAround(box.first);
    state_->hasUnknownRow |= starts[row] != 0 && object.empty();
    if (const Interval home = box & object; !home.empty())
      state_->rows.push_back({home, copy + row * stride * unit + (home.first - box.first), writes});
  }
  return pointerTo(addressOf(copy) - (rows.first * stride + columns.first) * unit);
}

bool RowTables::pack(Region &region, Cost cost) {
  if (!state_) return true;
  if (state_->hasUnknownRow) return region.decline("it uses rows of unknown size");
  // Following the pointers slows the kernel, but lets the rows stay on the device.
  constexpr double workThatPaysForByte = 40;
  if (region.state().hasAlternative && !cost.callsLibrary &&
      cost.work < workThatPaysForByte * state_->bytes)
    return region.decline("its rows are in separate allocations");
  // Packed rows move on every launch. This many bytes take as long as a launch does.
  constexpr double bytesInLaunch = 15000;
  cost.launches += state_->bytes / bytesInLaunch;
  if (settings().offload == Offload::Auto && !fasterOnDevice(cost))
    return region.decline(
        "its rows are in separate allocations, and the work does not pay for packing them");

  std::vector<PackedRow> all = state_->rows;
  for (const ArrayUse &use : region.state().uses) all.push_back({use.range, nullptr, use.writes()});
  for (const Interval load : region.state().loads) all.push_back({load, nullptr, false});
  std::ranges::sort(all, {}, [](const PackedRow &row) { return row.home.first; });
  // How far earlier ranges reach, by whether they are packed and whether they are written.
  Address reach[2][2] = {};
  for (const PackedRow &row : all) {
    const bool packed = row.copy != nullptr;
    for (const bool otherPacked : {false, true})
      for (const bool otherWrites : {false, true})
        if ((packed || otherPacked) && (row.writes || otherWrites) &&
            row.home.first < reach[otherPacked][otherWrites] && !row.home.empty())
          return region.decline("its rows overlap one another, or other arrays");
    reach[packed][row.writes] = std::max(reach[packed][row.writes], row.home.end);
  }
  for (const PackedRow &row : state_->rows) {
    region.state().mirrors().toHost(row.home, row.writes ? HostAccess::Write : HostAccess::Read);
    std::memcpy(row.copy, pointerTo(row.home.first), row.home.size());
    if (row.writes && settings().verify)
      region.state().packedRows.emplace_back(Interval::at(row.copy, row.home.size()),
                                             row.home.first);
  }
  return state_->filled = true;
}

} // namespace looplift
