// Sums of products over any number of indices: matrix products, batches and tensor contractions.
#pragma once

#include "looplift/region.hpp"

namespace looplift {

namespace contraction {
class List;
} // namespace contraction

/// An index that runs from 0 to `count - 1`, and how many elements one step moves in each array.
/// Any stride may be zero or negative. An index with `c == 0` is summed.
struct Index {
  long count;
  long a;
  long b;
  long c;
};

/// Keeps only the points where `index[lesser] <= index[greater] + offset`.
struct Triangle {
  int lesser = -1;
  int greater = -1;
  long offset = 0;
};

/// What becomes of the output's old elements.
enum class Output {
  /// The terms are added to them, so -0 stays while all terms are -0.
  Add,
  /// Alpha times a sum that starts from +0 is added to them, as BLAS does it.
  AddSum,
  /// They are never read. An empty sum leaves zero. Under a triangle of two output indices, the
  /// elements outside it keep their values.
  Replace,
};

/// What a Contraction stands for, beyond a plain product. All but that are for float and double.
enum class Variant : char {
  Product,
  /// The triangle is of two outputs with equal counts. Each point also adds the term that has
  /// those two exchanged, as syr2k does.
  Mirrored,
  /// The triangle is of an output and a summed index with equal counts, and has no offset.
  /// It is the stored half of a symmetric `a`.
  Symmetric,
  /// Each element is the real part of a complex number, whose imaginary part follows it.
  /// The output overlaps no input.
  Complex,
  /// The same, with the conjugate of `a`.
  Conjugate,
  /// Substitution: `b` is `c`, and `a` is a triangle below or above its diagonal, by an offset
  /// of -1. A row of `c` loses its terms once their rows are final, and is divided by the diagonal.
  /// Besides the triangle's, whose counts are equal, there is one index at most.
  Solve,
  /// The same without the division.
  UnitSolve,
};

/// What alpha multiplies first in a complex term. It decides the parts of infinities.
enum class Scaled : char { Product, A, B };

/// `c[...] += alpha * a[...] * b[...]` at every point, as plain loops would compute it but for
/// rounding. All reads of `a` and `b` come before the writes, even if they overlap `c`.
/// The pointers are device pointers. Distinct output subscripts name distinct elements.
template <class In, class Out> struct Contraction {
  Out *c;
  Output output;
  Out alpha;
  const In *a;
  const In *b;
  std::initializer_list<Index> indices;
  Triangle triangle = {};
  /// Unless they are replaced, outputs are first multiplied by this, even if it is zero.
  Out beta = 1;
  Variant variant = Variant::Product;
  /// Only for the complex variants.
  Out imaginaryAlpha = 0;
  Scaled scaled = Scaled::Product;
};

/// For double, float, Half or BFloat with float, and the 32- and 64-bit integers.
template <class In, class Out> void contract(Region &region, const Contraction<In, Out> &product);

/// Contractions that `run` performs with the effect of one after another, in as few library
/// calls as it can. Their outputs may collide, but none overlaps an input.
template <class In, class Out> class ContractionList {
public:
  explicit ContractionList(Region &region);
  ContractionList(const ContractionList &) = delete;
  ContractionList &operator=(const ContractionList &) = delete;
  ~ContractionList();

  /// Takes up the products that were added after an earlier call with this `id`, which starts as
  /// zero. The arguments must be the same, and so must all that the region loaded from then to
  /// `run`. If it returns false, the caller adds the products.
  template <class... Arguments> bool recall(long &id, Arguments... arguments) {
    char bytes[(sizeof(Arguments) + ...)];
    char *next = bytes;
    ((next = static_cast<char *>(__builtin_memcpy(next, &arguments, sizeof arguments)) +
             sizeof arguments),
     ...);
    return recallBytes(id, bytes, sizeof bytes);
  }
  void add(const Contraction<In, Out> &product);
  /// Leaves the list empty.
  void run();

private:
  bool recallBytes(long &id, const char *arguments, std::size_t bytes);

  contraction::List *list_;
};

} // namespace looplift
