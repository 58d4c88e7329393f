// A routine starts each sum from +0, where the loops start from the output. The two differ if that
// is -0 and the sum is zero: the loops keep it while every term is -0 too.
#pragma once

#include "libraries/blas/Blas.h"
#include "libraries/kernels/Scratch.h"

namespace looplift::contraction {

/// The stored part of a square matrix.
enum class Part : char { Whole, Lower, Upper };

inline Part partOf(bool lower) { return lower ? Part::Lower : Part::Upper; }

/// What one routine adds to its outputs.
struct Addition {
  Gemm product;
  Part ofC = Part::Whole;
  /// Of a symmetric input.
  Part ofA = Part::Whole;
  Part ofB = Part::Whole;
  /// Each output also takes the terms of its mirror image.
  bool isMirrored = false;
};

/// One group of a grouped call. Threads take stretches of rows and columns, numbered across groups.
struct ListedGroup {
  Gemm product;
  long firstMember;
  long firstStretch;
};

/// One more than there are groups, so that the last gives the totals.
std::vector<ListedGroup> listGroups(std::span<const Gemm> groups);

/// The products of a call, as kernels find them.
struct Additions {
  Addition single;
  /// On the device. If they are there, only the element of `single` counts.
  const ListedGroup *groups = nullptr;
  long groupCount = 0;
  PointerLists members = {};
};

/// Lives around a call of a routine that writes the outputs itself.
class NegativeZeros {
public:
  NegativeZeros(Region &region, const Addition &addition);
  NegativeZeros(Region &region, const Additions &additions, long stretches);

  /// If not, the routine must not run.
  bool hasRoom() const { return stretches_ == 0 || masks_; }
  void restore() const;

private:
  Region &region_;
  Scratch scratch_{region_};
  Additions additions_;
  long stretches_;
  unsigned long *masks_ = nullptr;
};

/// False, with the outputs untouched, if there is no room.
template <class Routine>
bool keepingNegativeZeros(Region &region, const Addition &addition, Routine routine) {
  const NegativeZeros zeros(region, addition);
  if (!zeros.hasRoom()) return false;
  routine();
  zeros.restore();
  return true;
}

} // namespace looplift::contraction
