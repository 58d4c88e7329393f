// Gathers contractions into grouped library calls.
#pragma once

#include "Plan.h"
#include "Waves.h"
#include "looplift/region.hpp"

#include <map>
#include <optional>

namespace looplift::contraction {

class List {
public:
  explicit List(Region &region) : region_(region) {}
  void add(const Problem &problem);
  void run();

private:
  /// What all problems have in common that differ only in their pointers.
  struct Shape {
    /// The first such problem.
    Problem problem;
    /// Present if one plain library product does the work.
    std::optional<Plan> plan;
  };
  struct Entry {
    std::size_t shape;
    const char *a;
    const char *b;
    char *c;
  };

  std::size_t shapeOf(const Problem &problem);
  Problem problemOf(const Entry &entry) const;
  std::optional<Gemm> gemmOf(const Entry &entry) const;
  Patch patchOf(const Entry &entry) const;
  /// Entries are in the order of their waves.
  void runWaves(const std::vector<Entry> &entries, const std::vector<long> &waves);

  Region &region_;
  std::vector<Shape> shapes_;
  std::map<std::vector<long>, std::size_t> shapeNumbers_;
  /// Kept between calls, to spare an allocation for each product.
  std::vector<long> key_;
  std::vector<Entry> entries_;
};

} // namespace looplift::contraction
