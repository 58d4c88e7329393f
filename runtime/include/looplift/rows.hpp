// Matrices that the program reaches through a table of pointers to their rows.
#pragma once

#include "looplift/region.hpp"

namespace looplift {

struct Addresses {
  long first;
  long end;
};

/// Both are zero if the allocation is not known.
Addresses allocationOf(const void *inside);

/// It is declared ahead of its Region, and so outlives it.
class RowTables {
public:
  RowTables();
  RowTables(const RowTables &) = delete;
  RowTables &operator=(const RowTables &) = delete;
  /// Copies what the region changed back to rows that were packed.
  ~RowTables();

  /// Returns a matrix whose rows are `stride` elements apart, for pointers that are `pitch` bytes
  /// apart. Rows that lie evenly in one allocation serve as they are; others get a packed copy.
  template <class T>
  T *matrix(Region &region, const void *table, long pitch, Dimension rows, Dimension columns,
            bool writes, long &stride) {
    return static_cast<T *>(lay(region, table, pitch, rows, columns, writes, sizeof(T), stride));
  }

  /// Fills the packed copies, after Region::independent. False if the host must run the loop.
  bool pack(Region &region, Cost cost);

private:
  void *lay(Region &region, const void *table, long pitch, Dimension rows, Dimension columns,
            bool writes, long unit, long &stride);

  struct State;
  State *state_;
};

} // namespace looplift
