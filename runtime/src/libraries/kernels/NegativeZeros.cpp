// Built for both devices, like a generated file. If all of an output's terms are zeros, then so are
// two of the first three factors in its row or in its column. Other lines are read only under a
// negative alpha, which turns a sum that cancels into -0.
#include "libraries/kernels/NegativeZeros.h"

#include "looplift/kernels.hpp"

namespace looplift::contraction {
namespace {

/// The outputs of one thread, which has a bit for each.
constexpr long stretchLength = 64;

LOOPLIFT_ANYWHERE long stretchesIn(long length) {
  return (length + stretchLength - 1) / stretchLength;
}
/// Of all rows, then of all columns.
LOOPLIFT_ANYWHERE long stretchesOf(const Gemm &product) {
  return product.m * stretchesIn(product.n) + product.n * stretchesIn(product.m);
}

__device__ inline bool holds(Part part, long row, long column) {
  return part == Part::Whole || (part == Part::Lower ? row >= column : row <= column);
}

template <class In, class Out> struct Stretch {
  __device__ Stretch(const Additions &all, long number)
      : addition(all.single), product(addition.product) {
    const ListedGroup *group = all.groups;
    for (long count = all.groupCount; count > 1; count -= count / 2)
      if (group[count / 2].firstStretch <= number) group += count / 2;
    if (group) {
      product = group->product;
      number -= group->firstStretch;
    }
    batch = number / stretchesOf(product);
    number -= batch * stretchesOf(product);
    if (group) {
      const long member = group->firstMember + batch;
      product.a.data = all.members.a[member];
      product.b.data = all.members.b[member];
      product.c.data = all.members.c[member];
      batch = 0;
    }
    isRow = number < product.m * stretchesIn(product.n);
    if (!isRow) number -= product.m * stretchesIn(product.n);
    const long lines = isRow ? product.m : product.n;
    line = number % lines;
    first = number / lines * stretchLength;
    length = min(stretchLength, (isRow ? product.n : product.m) - first);
  }

  template <class T>
  __device__ T &at(const Matrix &matrix, Part part, long row, long column) const {
    const bool turned = matrix.transposed == holds(part, row, column);
    return reinterpret_cast<T *>(
        matrix.data)[batch * matrix.batchStride +
                     (turned ? row * matrix.leading + column : column * matrix.leading + row)];
  }
  __device__ Out a(long row, long term) const { return at<In>(product.a, addition.ofA, row, term); }
  __device__ Out b(long term, long column) const {
    return at<In>(product.b, addition.ofB, term, column);
  }
  __device__ long row(long step) const { return isRow ? line : first + step; }
  __device__ long column(long step) const { return isRow ? first + step : line; }
  __device__ Out &output(long step) const {
    return at<Out>(product.c, Part::Whole, row(step), column(step));
  }

  __device__ bool startsWithZeros() const {
    const long terms = min(product.k, 3L);
    long zeros = 0;
    for (long term = 0; term < terms; ++term)
      zeros += (isRow ? a(line, term) : b(term, line)) == 0 ? 1 : 0;
    return 2 * zeros >= terms;
  }

  __device__ bool addsOnlyNegativeZeros(long row, long column) const {
    for (long term = 0; term < product.k; ++term)
      if (!isNegativeZero(static_cast<Out>(product.alpha.real) * a(row, term) * b(term, column)))
        return false;
    return true;
  }

  const Addition &addition;
  Gemm product;
  long batch;
  bool isRow;
  long line;
  long first;
  long length;
};

template <class In, class Out> struct Find {
  static constexpr const char *name = "search for negative zeros";
  Additions additions;
  unsigned long *masks;

  __device__ void operator()(long number) const {
    const Stretch<In, Out> own(additions, number);
    const Addition &addition = additions.single;
    unsigned long mask = 0;
    const bool isRead = own.product.alpha.real < 0 ? own.isRow : own.startsWithZeros();
    const long length = isRead ? own.length : 0;
    for (long step = 0; step < length; ++step) {
      const long row = own.row(step);
      const long column = own.column(step);
      if (!holds(addition.ofC, row, column)) continue;
      const Out old = own.output(step);
      if (!isNegativeZero(static_cast<Out>(own.product.beta) * old)) continue;
      // A negative alpha would keep the others -0 too. The line that crosses here does the same.
      if (own.addsOnlyNegativeZeros(row, column) &&
          (!addition.isMirrored || own.addsOnlyNegativeZeros(column, row)))
        mask |= 1UL << step;
      else
        own.output(step) = -old;
    }
    masks[number] = mask;
  }
};

template <class Out> struct Restore {
  static constexpr const char *name = "negative zeros";
  Additions additions;
  const unsigned long *masks;

  __device__ void operator()(long number) const {
    unsigned long mask = masks[number];
    if (mask == 0) return;
    const Stretch<Out, Out> own(additions, number);
    for (long step = 0; mask != 0; ++step, mask >>= 1)
      if ((mask & 1) != 0) own.output(step) = -Out{0};
  }
};

long stretchesToCheck(const Gemm &product) {
  return product.replace || product.addsSum || isInteger(product.element)
             ? 0
             : product.batch * stretchesOf(product);
}

} // namespace

std::vector<ListedGroup> listGroups(std::span<const Gemm> groups) {
  std::vector<ListedGroup> listed(1);
  for (const Gemm &group : groups) {
    listed.back().product = group;
    listed.push_back({{},
                      listed.back().firstMember + group.batch,
                      listed.back().firstStretch + stretchesToCheck(group)});
  }
  return listed;
}

NegativeZeros::NegativeZeros(Region &region, const Addition &addition)
    : NegativeZeros(region, {addition}, stretchesToCheck(addition.product)) {}

NegativeZeros::NegativeZeros(Region &region, const Additions &additions, long stretches)
    : region_(region), additions_(additions), stretches_(stretches) {
  if (stretches > 0)
    masks_ = reinterpret_cast<unsigned long *>(scratch_.take(stretches * sizeof(long)));
  if (!masks_) return;
  const auto find = [&](auto in, auto out) {
    map(region, Find<decltype(in), decltype(out)>{additions, masks_}, grid({{0, stretches}}));
  };
  const Element element = additions.single.product.element;
  if (element == Element::Double)
    find(0., 0.);
  else if (element == Element::Float)
    find(0.F, 0.F);
  else if (element == Element::Half)
    find(Half{}, 0.F);
  else
    find(BFloat{}, 0.F);
}

void NegativeZeros::restore() const {
  if (masks_ && additions_.single.product.element == Element::Double)
    map(region_, Restore<double>{additions_, masks_}, grid({{0, stretches_}}));
  else if (masks_)
    map(region_, Restore<float>{additions_, masks_}, grid({{0, stretches_}}));
}

} // namespace looplift::contraction
