// Triangular systems. Built for both devices, like a generated file.
#include "device/Activity.h"
#include "libraries/kernels/Scratch.h"
#include "libraries/products/Perform.h"
#include "looplift/kernels.hpp"

#include <optional>

namespace looplift::contraction {
namespace {

template <class T> struct Strided {
  T *data;
  long down;
  long across;

  __device__ T &operator()(long row, long column) const {
    return data[row * down + column * across];
  }
};

template <class T> struct System {
  Strided<const T> a;
  Strided<T> x;
  long order;
  long columns;
  bool lower;
  bool unit;
};

template <class T> struct Save {
  static constexpr const char *name = "copy of right-hand sides";
  Strided<T> from;
  Strided<T> to;

  __device__ void operator()(long row, long column) const { to(row, column) = from(row, column); }
};

template <class T> struct Substitute {
  static constexpr const char *name = "substitution";
  System<T> system;
  /// With data, the library has been at work, and these are the right-hand sides that it had.
  Strided<T> saved;

  __device__ void operator()(const Team &team, long column) const {
    const long last = system.order - 1;
    // The row that is solved last takes in all the others, and with them any infinity or NaN.
    if (saved.data && isfinite(system.x(system.lower ? last : 0, column))) return;
    for (long done = 0; done <= last; ++done) {
      const long row = system.lower ? done : last - done;
      const long first = system.lower ? 0 : row + 1;
      T rest = (saved.data ? saved : system.x)(row, column);
      team.reduce<Sum<T>>(
          first, first + done,
          [&](long term, T &partial) { partial -= system.a(row, term) * system.x(term, column); },
          rest);
      team.once([&] { system.x(row, column) = system.unit ? rest : rest / system.a(row, row); });
    }
  }
};

/// The loops give a zero the sign of its diagonal, where a routine may add up products from +0. If
/// it starts as -0, its terms decide, and a NaN has the column solved again.
template <class T> struct SignZeros {
  static constexpr const char *name = "signs of zeros";
  System<T> system;
  Strided<T> saved;
  /// Neighbouring threads take neighbouring rows.
  bool down;

  __device__ void operator()(long slow, long fast) const {
    const long row = down ? fast : slow;
    const long column = down ? slow : fast;
    const long last = system.lower ? system.order - 1 : 0;
    if (system.x(row, column) != 0) return;
    // Other threads may put a NaN in the last row, which must stay.
    atomicUpdate(system.x(row, column), [&](T old) {
      return old != 0 ? old : !system.unit && system.a(row, row) < 0 ? -T(0) : T(0);
    });
    if (isNegativeZero(saved(row, column)))
      atomicUpdate(system.x(last, column), [](T) { return T(NAN); });
  }
};

template <class T> std::optional<Matrix> asMatrix(Strided<T> array, long rows, long columns) {
  auto *data = reinterpret_cast<char *>(const_cast<std::remove_const_t<T> *>(array.data));
  if (array.down == 1 && array.across >= rows) return Matrix{data, array.across};
  if (array.across == 1 && array.down >= columns) return Matrix{data, array.down, 0, true};
  return std::nullopt;
}

/// A routine may multiply by inverted blocks, which spreads infinities and NaNs to rows that the
/// loops leave finite. So this returns a copy of the right-hand sides, or nothing if it did not
/// run.
template <class T>
Strided<T> tryLibrary(Region &region, Scratch &scratch, Element element, const System<T> &system) {
  constexpr long leastOrder = 16;
  const auto [a, x, order, columns, lower, unit] = system;
  const bool isVector = columns == 1;
  const std::optional<Matrix> triangle = asMatrix(a, order, order);
  const std::optional<Matrix> sides =
      asMatrix(isVector ? Strided<T>{x.data, x.down, 1} : x, order, columns);
  if (order < leastOrder || !triangle || !sides) return {};
  Gemm product{element, false, false, {1}, order, columns, order, 1, *triangle, {}, *sides};
  if (!blas::accepts(product)) return {};
  auto *copy = reinterpret_cast<T *>(scratch.take(order * columns * sizeof(T)));
  if (!copy) return {};

  const bool left = isVector || !sides->transposed;
  if (left) {
    map(region, Save<T>{{x.data, x.across, x.down}, {copy, order, 1}},
        grid({{0, columns}, {0, order}}));
  } else {
    map(region, Save<T>{x, {copy, columns, 1}}, grid({{0, order}, {0, columns}}));
    std::swap(product.m, product.n);
    product.a.transposed = !product.a.transposed;
  }
  const bool storedLower = lower != triangle->transposed;
  const Activity activity(Activity::LibraryCall, isVector ? "trsv" : "trsm");
  if (isVector)
    blas::trsv(product, {sides->data, x.down}, storedLower, unit);
  else
    blas::trsm(product, left, storedLower, unit);
  return left ? Strided<T>{copy, 1, order} : Strided<T>{copy, columns, 1};
}

template <class T> void solveAs(Region &region, const Problem &problem) {
  Axis row{};
  Axis column{1, 0, 0, 0, 0};
  for (const Axis &axis : problem.outputs) (axis.slack != 0 ? row : column) = axis;
  if (row.count == 0 || points(problem.summed) == 0) return;
  const System<T> system{{reinterpret_cast<const T *>(problem.a), row.a, problem.summed[0].a},
                         {reinterpret_cast<T *>(problem.c), row.c, column.c},
                         row.count,
                         column.count,
                         row.slack > 0,
                         problem.variant == Variant::UnitSolve};
  Scratch scratch(region);
  const Strided<T> saved = tryLibrary(region, scratch, problem.element, system);
  const bool down = saved.down == 1;
  if (saved.data)
    map(region, SignZeros<T>{system, saved, down},
        grid({{0, down ? system.columns : system.order},
              {0, down ? system.order : system.columns}}));
  teams(region, Substitute<T>{system, saved}, grid({{0, system.columns}}),
        {Layout::Rows, static_cast<double>(system.order) / 2});
}

} // namespace

void solve(Region &region, const Problem &problem) {
  if (problem.element == Element::Double)
    solveAs<double>(region, problem);
  else
    solveAs<float>(region, problem);
}

} // namespace looplift::contraction
