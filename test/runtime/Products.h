// Contractions that a test builds at run time, and the plain loops that define them.
#pragma once

#include "Harness.h"
#include "looplift/contract.hpp"

#include <type_traits>

namespace looplift::test {

/// Arrays are given as offsets in elements, so that one product serves host and device.
struct Product {
  std::vector<Index> indices;
  Triangle triangle = {};
  Output output = Output::Add;
  double alpha = 1;
  long a = 0;
  long b = 0;
  long c = 0;
  double beta = 1;

  /// Calls `visit` with the offsets of each point that the triangle keeps. Under `outputsOnly`
  /// it visits the outputs that Replace clears.
  template <class Visit> void eachPoint(bool outputsOnly, Visit visit) const {
    std::vector<long> counts;
    for (const Index &index : indices)
      counts.push_back(outputsOnly && index.c == 0 ? 1 : index.count);
    for (const long count : counts)
      if (count <= 0) return;
    const bool masks =
        triangle.lesser >= 0 &&
        (!outputsOnly || (indices[triangle.lesser].c != 0 && indices[triangle.greater].c != 0));
    std::vector<long> point(indices.size());
    Index at{0, a, b, c};
    while (true) {
      if (!masks || point[triangle.lesser] <= point[triangle.greater] + triangle.offset)
        visit(at.a, at.b, at.c);
      for (std::size_t axis = 0;; ++axis) {
        if (axis == point.size()) return;
        const long steps = point[axis] + 1 < counts[axis] ? 1 : -point[axis];
        point[axis] += steps;
        at = {0, at.a + steps * indices[axis].a, at.b + steps * indices[axis].b,
              at.c + steps * indices[axis].c};
        if (steps == 1) break;
      }
    }
  }

  template <class Out> Out factor() const {
    if constexpr (std::is_integral_v<Out>) return static_cast<Out>(static_cast<long>(alpha));
    return static_cast<Out>(alpha);
  }

  /// `in` must not overlap `out`. Integers wrap.
  template <class In, class Out> void runLoops(const In *in, Out *out) const {
    using Wide = std::conditional_t<std::is_integral_v<Out>, unsigned long, Out>;
    if (output == Output::Replace) eachPoint(true, [&](long, long, long at) { out[at] = 0; });
    if constexpr (!std::is_integral_v<Out>)
      eachPoint(true, [&](long, long, long at) { out[at] *= static_cast<Out>(beta); });
    const auto scale = static_cast<Wide>(factor<Out>());
    eachPoint(false, [&](long inA, long inB, long at) {
      out[at] = static_cast<Out>(static_cast<Wide>(out[at]) +
                                 scale * static_cast<Wide>(in[inA]) * static_cast<Wide>(in[inB]));
    });
  }

  /// Hands `use` the Contraction. Up to six indices.
  template <class In, class Out, class Use> void with(const In *in, Out *out, Use use) const {
    std::vector<Index> all = indices;
    all.resize(6, {1, 5, 6, 7});
    use(Contraction<In, Out>{out + c,
                             output,
                             factor<Out>(),
                             in + a,
                             in + b,
                             {all[0], all[1], all[2], all[3], all[4], all[5]},
                             triangle,
                             static_cast<Out>(std::is_integral_v<Out> ? 1 : beta)});
  }
};

} // namespace looplift::test
