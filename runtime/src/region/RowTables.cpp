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

/// A matrix whose rows lie apart. Most are never packed, so nothing more is done for each row yet.
struct Scattered {
  std::vector<Address> starts;
  /// In bytes, from the start of a row.
  long firstColumn;
  std::size_t rowBytes;
  bool writes;
  std::unique_ptr<char[]> copy = std::make_unique_for_overwrite<char[]>(starts.size() * rowBytes);
};

/// The box may name rows that the program never reaches, which get null.
std::vector<Address> rowStarts(Region &region, const void *table, long pitch, Dimension rows) {
  const Interval known = extentAround(addressOf(table));
  const auto exists = [&](long row) { return known.contains(addressOf(table) + row * pitch); };
  std::vector<Address> starts(rows.end - rows.first);
  const std::size_t loads = region.state().loads.size();
  std::array<char, 4096> piece;
  for (long row = rows.first; row < rows.end;) {
    const auto room =
        static_cast<long>(std::min(known.end - addressOf(table) - row * pitch, piece.size()));
    const long count = exists(row) && pitch > 0 ? std::clamp(room / pitch, 1L, rows.end - row) : 1;
    std::memset(piece.data(), 0, sizeof(Address));
    if (known.empty() || exists(row))
      region.loadBytes(piece.data(), table, row * pitch, (count - 1) * pitch + sizeof(Address));
    for (long at = 0; at < count; ++at, ++row)
      std::memcpy(&starts[row - rows.first], &piece[at * pitch], sizeof(Address));
  }
  region.state().loads.resize(loads);
  return starts;
}

/// Short rows share windows. A long one has its own, with unguarded bytes at both ends.
double secondsAsWindows(const Scattered &matrix) {
  const std::size_t bytes = matrix.starts.size() * matrix.rowBytes;
  const std::size_t unguarded = std::min(bytes, matrix.starts.size() * pageBytes);
  const std::size_t windows =
      matrix.rowBytes >= 2 * pageBytes ? matrix.starts.size() : bytes / smallBlockSpan + 1;
  return secondsToKeepWindows(windows, unguarded) +
         (matrix.writes ? static_cast<double>(windows) * secondsToCopy(unguarded / windows) : 0);
}

bool declineForRows(Region &region, const std::vector<Scattered> &matrices) {
  Attempt &attempt = region.state().attempt;
  for (const Scattered &matrix : matrices) attempt.windowSeconds += secondsAsWindows(matrix);
  return region.decline(attempt.reason = rowsLieApart);
}

/// False if the size of one is not known.
bool addRows(const Scattered &matrix, std::vector<PackedRow> &rows) {
  char *copy = matrix.copy.get();
  for (const Address start : matrix.starts) {
    const Interval box = Interval::at(start + matrix.firstColumn, matrix.rowBytes);
    // A row that is indexed from one starts before its allocation.
    Interval object = extentAround(start);
    if (!object.overlaps(box) && matrix.firstColumn > 0 && !extentAround(box.first).empty())
      object = extentAround(box.first);
    if (start != 0 && object.empty()) return false;
    if (const Interval home = box & object; !home.empty())
      rows.push_back({home, copy + (home.first - box.first), matrix.writes});
    copy += matrix.rowBytes;
  }
  return true;
}

} // namespace

Addresses allocationOf(const void *inside) {
  const Interval object = extentAround(addressOf(inside));
  return {static_cast<long>(object.first), static_cast<long>(object.end)};
}

struct RowTables::State {
  std::vector<Scattered> matrices;
  std::vector<PackedRow> rows;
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
  stride = std::max(columns.end - columns.first, 1L);
  if (rows.first >= rows.end || columns.first >= columns.end) return nullptr;
  std::vector<Address> starts = rowStarts(region, table, pitch, rows);
  const long step = starts.size() > 1 ? static_cast<long>(starts[1] - starts[0]) : stride * unit;
  const bool isEven = std::ranges::adjacent_find(starts, [&](Address a, Address b) {
                        return b != a + step;
                      }) == starts.end();
  if (isEven && step % unit == 0 && extentAround(starts.front()).contains(starts.back())) {
    stride = step / unit;
    return pointerTo(starts.front() - rows.first * step);
  }

  if (!state_) state_ = new State;
  const std::size_t rowBytes = stride * unit;
  const std::size_t bytes = starts.size() * rowBytes;
  const char *copy =
      state_->matrices
          .emplace_back(Scattered{std::move(starts), columns.first * unit, rowBytes, writes})
          .copy.get();
  region.state().packedCopies.push_back(Interval::at(copy, bytes));
  return pointerTo(addressOf(copy) - (rows.first * stride + columns.first) * unit);
}

bool RowTables::pack(Region &region, Cost cost) {
  if (!state_) return true;
  double rows = 0;
  double bytes = 0;
  for (const Scattered &matrix : state_->matrices) {
    rows += static_cast<double>(matrix.starts.size());
    bytes += static_cast<double>(matrix.starts.size() * matrix.rowBytes * (matrix.writes ? 2 : 1));
  }
  // Following the pointers slows the kernel, but lets the rows stay on the device.
  constexpr double workThatPaysForByte = 40;
  if (region.state().hasAlternative && !cost.callsLibrary &&
      cost.work < workThatPaysForByte * bytes)
    return declineForRows(region, state_->matrices);
  // Packed rows are found and moved on every launch. So much of either takes as long as one does.
  constexpr double rowsInLaunch = 15;
  constexpr double bytesInLaunch = 15000;
  cost.launches += rows / rowsInLaunch + bytes / bytesInLaunch;
  if (settings().offload == Offload::Auto && !fasterOnDevice(cost))
    return declineForRows(region, state_->matrices);

  for (const Scattered &matrix : state_->matrices)
    if (!addRows(matrix, state_->rows)) return region.decline("it uses rows of unknown size");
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
