#include "reference.h"

#include "inputs.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

namespace {

struct Tolerance {
  double relative = 0, absolute = 0;
};

std::string describe(const std::string &what, double actual, double expected) {
  char values[80];
  std::snprintf(values, sizeof values, " is %.15g, not %.15g", actual, expected);
  return what + values;
}

/// Compares a matrix with expected(row, column). A NaN never passes.
template <class T, class Expected>
std::string compare(const T *actual, long rows, long columns, Expected expected,
                    Tolerance tolerance = {}, const std::string &what = "element ") {
  const auto isWrong = [&](long i, long j) {
    const double wanted = expected(i, j), error = std::abs(actual[i * columns + j] - wanted);
    return !(error <= tolerance.absolute + tolerance.relative * std::abs(wanted));
  };
  constexpr long width = 4096;
  long first = rows * columns;
#pragma omp parallel for collapse(2) reduction(min : first)
  for (long i = 0; i < rows; i++)
    for (long left = 0; left < columns; left += width) {
      // Counting vectorises, and searching does not.
      long wrong = 0;
      for (long j = left; j < std::min(columns, left + width); j++) wrong += isWrong(i, j);
      if (wrong == 0) continue;
      long j = left;
      while (j < columns - 1 && !isWrong(i, j)) j++;
      first = std::min(first, i * columns + j);
    }
  if (first == rows * columns) return "";
  return describe(what + std::to_string(first), actual[first],
                  expected(first / columns, first % columns));
}

template <class Value> double sumOf(long start, long count, Value value) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (long i = start; i < start + count; i++) sum += value(i);
  return sum;
}

template <class T> struct Checker {
  long rows, columns, n;
  const T *a, *b, *c;

  template <class Expected> std::string each(long count, Expected expected) const {
    return compare(c, 1, count, [&](long, long i) { return expected(i); });
  }

  /// The sums of value(index) along the rows, or else down the columns.
  template <class Value> std::vector<double> sums(bool ofRows, Value value) const {
    constexpr long height = 256, width = 2048;
    std::vector<double> totals(ofRows ? rows : columns);
#pragma omp parallel for collapse(2)
    for (long top = 0; top < rows; top += height)
      for (long left = 0; left < columns; left += width) {
        const long down = std::min(height, rows - top), across = std::min(width, columns - left);
        double parts[width] = {};
        for (long i = 0; i < down; i++) {
          const long start = (top + i) * columns + left;
          if (ofRows)
            parts[i] = sumOf(start, across, value);
          else
            for (long j = 0; j < across; j++) parts[j] += value(start + j);
        }
        for (long k = 0; k < (ofRows ? down : across); k++) {
#pragma omp atomic
          totals[(ofRows ? top : left) + k] += parts[k];
        }
      }
    return totals;
  }

  std::string lineSums(bool ofRows) const {
    const auto totals = sums(ofRows, [&](long i) { return a[i]; });
    return each(totals.size(), [&](long i) { return totals[i]; });
  }

  std::string scalars(const Scalars &actual, bool isDot) const {
    long sum = 0, least = 0, most = 0;
#pragma omp parallel for reduction(+ : sum) reduction(min : least) reduction(max : most)
    for (long i = 0; i < n; i++) {
      const long value = isDot ? a[i] * b[i] : a[i];
      sum += value, least = std::min(least, value), most = std::max(most, value);
    }
    if (actual.sum != sum) return describe("the sum", actual.sum, sum);
    if (!isDot && actual.least != least) return describe("the minimum", actual.least, least);
    if (!isDot && actual.most != most) return describe("the maximum", actual.most, most);
    return "";
  }

  template <class U> double relaxed(const U *row, long i, long j) const {
    if (i == 0 || j == 0 || i == rows - 1 || j == columns - 1) return untouched;
    const U *at = row + j;
    return (at[-columns] + at[columns] + at[1] + at[-1]) / 4;
  }

  std::string stencil3() const {
    const long plane = columns * columns, last = columns - 1;
    return compare(c, rows, columns, [&](long row, long k) -> double {
      const long i = row / columns, j = row % columns;
      if (i == 0 || j == 0 || k == 0 || i == last || j == last || k == last) return untouched;
      const T *at = a + row * columns + k;
      return at[-1] + at[1] + at[-columns] + at[columns] + at[-plane] + at[plane];
    });
  }

  std::string softmax() const {
    constexpr int reach = 1 << bitsOfB;
    double powers[2 * reach + 1];
    for (int i = -reach; i <= reach; i++) powers[i + reach] = std::exp(i);
    const auto power = [&](long i) { return powers[static_cast<int>(b[i]) + reach]; };
    const auto totals = sums(true, power);
    // One of a row's greatest elements is over ten times this share of its sum.
    const Tolerance tolerance{sizeof(T) == sizeof(float) ? 2e-4 : 1e-12};
    return compare(
        c, rows, columns, [&](long i, long j) { return power(i * columns + j) / totals[i]; },
        tolerance);
  }

  /// A band of rows depends on only `sweeps` rows to either side, so its sweeps stay in the cache.
  std::string jacobi() const {
    constexpr long height = 32;
    std::string error;
    std::vector<T> last, next;
#pragma omp parallel for private(last, next)
    for (long top = 0; top < rows; top += height) {
      const long from = std::max(0L, top - sweeps), to = std::min(rows, top + height + sweeps);
      last.assign(a + from * columns, a + to * columns);
      next.resize(last.size());
      for (long reach = sweeps - 1; reach >= 0; reach--, last.swap(next))
        for (long i = std::max(from, top - reach); i < std::min(to, top + height + reach); i++)
          for (long j = 0, row = (i - from) * columns; j < columns; j++)
            next[row + j] = relaxed(&last[row], i, j);
      const std::string found = compare(
          c + top * columns, std::min(height, rows - top), columns,
          [&](long i, long j) { return last[(top - from + i) * columns + j]; }, {},
          "from row " + std::to_string(top) + ", element ");
#pragma omp critical
      if (error.empty()) error = found;
    }
    return error;
  }

  /// Each unknown must satisfy its own equation, and the systems have one solution.
  std::string tridiagonal(bool alongRows) const {
    const long step = alongRows ? 1 : columns, length = alongRows ? columns : rows;
    const auto solved = [&](long i, long j) {
      const long at = i * columns + j, place = alongRows ? j : i;
      const double before = place > 0 ? c[at - step] : 0;
      const double after = place < length - 1 ? c[at + step] : 0;
      return (a[at] + before + after) / (diagonal + b[at]);
    };
    return compare(c, rows, columns, solved, {0, 1e-12});
  }

  std::string seidel() const {
    std::vector<double> grid(a, a + n);
    for (int sweep = 0; sweep < sweeps; sweep++)
      for (long i = 1; i < rows - 1; i++)
        for (long j = 1; j < columns - 1; j++)
          grid[i * columns + j] = relaxed(&grid[i * columns], i, j);
    return compare(c, 1, n, [&](long, long i) { return grid[i]; }, {0, 1e-12});
  }

  /// Freivalds' test, exact in doubles: C w = A (B w) for positive random weights.
  std::string gemm() const {
    const auto times = [&](const T *matrix, const std::vector<double> &vector) {
      return sums(true, [&](long i) { return matrix[i] * vector[i % columns]; });
    };
    std::vector<double> weights(columns);
    for (long j = 0; j < columns; j++) weights[j] = 1 + (scramble(j) >> 48);
    const auto actual = times(c, weights), expected = times(a, times(b, weights));
    return compare(
        actual.data(), rows, 1, [&](long i, long) { return expected[i]; }, {},
        "the weighted sum of row ");
  }

  std::string result(Loop loop, const Scalars &returned) const {
    switch (loop) {
    case Loop::Blank: return each(n, [](long) { return untouched; });
    case Loop::Map: return each(n, [&](long i) { return 3.0 * a[i] + 1; });
    case Loop::Triad: return each(n, [&](long i) { return a[i] + 3.0 * b[i]; });
    case Loop::ThreeMaps:
      return each(n, [&](long i) { return (a[i] + 2.0 * b[i]) * (a[i] + 2.0 * b[i]) - a[i]; });
    case Loop::Dot:
    case Loop::Reductions: return scalars(returned, loop == Loop::Dot);
    case Loop::RowSums:
    case Loop::ColumnSums: return lineSums(loop == Loop::RowSums);
    case Loop::Transpose:
      return compare(c, columns, rows, [&](long j, long i) { return inputA(i * columns + j); });
    case Loop::Stencil2:
      return compare(c, rows, columns,
                     [&](long i, long j) { return relaxed(a + i * columns, i, j); });
    case Loop::Stencil3: return stencil3();
    case Loop::Softmax: return softmax();
    case Loop::Scan: return each(n, [&](long i) { return (i > 0 ? c[i - 1] : 0.0) + a[i]; });
    case Loop::Jacobi: return jacobi();
    case Loop::AdiRows:
    case Loop::AdiColumns: return tridiagonal(loop == Loop::AdiRows);
    case Loop::Seidel: return seidel();
    case Loop::Gemm: return gemm();
    }
    return "no such loop";
  }
};

template <class T> std::string findErrorIn(const Job &job, const Scalars &scalars) {
  const T *a = static_cast<T *>(job.a), *b = static_cast<T *>(job.b), *c = static_cast<T *>(job.c);
  const Checker<T> checker{job.rows, job.columns, job.inputs(), a, b, c};
  if (std::string error = checker.result(job.loop, scalars); !error.empty()) return error;
  return compare(
      c + job.outputs(), 1, margin, [](long, long) { return untouched; }, {},
      "past the end, element ");
}

} // namespace

std::string findError(const Job &job, const Scalars &scalars) {
  return job.isFloat ? findErrorIn<float>(job, scalars) : findErrorIn<double>(job, scalars);
}
