// Gathers contractions, and runs them by a schedule that is kept while the list stays the same.
#pragma once

#include "libraries/blas/Problem.h"
#include "libraries/lists/Origin.h"

#include <optional>

namespace looplift::contraction {

class List {
public:
  explicit List(Region &region);
  List(const List &) = delete;
  List &operator=(const List &) = delete;
  ~List();

  bool recall(long &id, std::span<const char> arguments);
  void add(const Head &head, std::span<const Index> indices) {
    heads_.push_back(head);
    indices_.insert(indices_.end(), indices.begin(), indices.end());
  }
  void run();

private:
  Region &region_;
  std::vector<Head> heads_;
  std::vector<Index> indices_;
  /// Of the products that are being added.
  std::optional<Origin> origin_;
  /// The latest of the kept lists is to run.
  bool recalled_ = false;
};

} // namespace looplift::contraction
