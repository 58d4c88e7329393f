#include "Bodies.h"

#include "looplift/host.h"
#include "looplift/kernels.hpp"

namespace looplift::test {
namespace {

struct Add {
  static constexpr const char *name = "add";
  long *to;
  const long *from;
  long amount;
  __device__ void operator()(long i) const { to[i] = from[i] + amount; }
};

} // namespace

bool tryAdd(long *to, const long *from, long amount, long first, long end, Cost cost) {
  static Site site{"add \"\xe9\".c", 12};
  Region region(site);
  region.uses(to, "output", Overwrites | InPlace, {{1, first, end}});
  region.uses(from, "input", Reads | InPlace, {{1, first, end}});
  if (!region.promising(cost) || !region.independent() || !region.start(cost)) return false;
  map(region, Add{to, from, amount}, grid({{first, end}}));
  return region.finish();
}

void add(long *to, const long *from, long amount, long first, long end) {
  if (tryAdd(to, from, amount, first, end)) return;
  LOOPLIFT_BEGIN;
  for (long i = first; i < end; ++i) to[i] = from[i] + amount;
  LOOPLIFT_END;
}

void increase(Region &region, long *array, long amount, long first, long end) {
  map(region, Add{array, array, amount}, grid({{first, end}}));
}

} // namespace looplift::test
