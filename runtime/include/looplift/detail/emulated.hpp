// The skeletons on the host. Iterations run in scrambled order, so a false parallel loop shows.
#pragma once

#include "looplift/detail/body.hpp"
#include "looplift/detail/scalars.hpp"

#include <numeric>
#include <vector>

namespace looplift {
namespace detail {

/// Visits 0 to count - 1 from the back, in steps that share no factor with the count.
template <class Visit> void scrambled(long count, Visit visit) {
  if (count <= 0) return;
  long step = count * 5 / 8 + 1;
  while (std::gcd(step, count) != 1) ++step;
  step %= count;
  for (long done = 0, at = count - 1; done < count;
       ++done, at += at + step < count ? step : step - count)
    visit(at);
}

template <int Rank, class Visit> void eachPoint(const Grid<Rank> &grid, Visit visit) {
  scrambled(grid.points(), [&](long flat) {
    long point[Rank];
    for (int axis = Rank - 1; axis > 0; --axis) {
      point[axis] = grid.ranges[axis].first + flat % grid.ranges[axis].count;
      flat /= grid.ranges[axis].count;
    }
    point[0] = grid.ranges[0].first + flat;
    spread(point, visit);
  });
}

/// Gives each iteration fresh partials, as if it had a thread to itself.
template <class... Operations, class Iterate, class Finish>
void fold(Iterate iterate, Finish finish) {
  [&](auto... totals) {
    iterate([&](auto body) {
      [&](auto... partials) {
        body(partials...);
        ((totals = Operations::combine(totals, partials)), ...);
      }(Operations::identity()...);
    });
    finish(totals...);
  }(Operations::identity()...);
}

/// The running total before each iteration, and after the last.
template <class Operation, class T, class Step> auto prefixesOf(Range range, T start, Step step) {
  struct Prefix {
    T value;
  };
  std::vector<Prefix> prefixes = {{start}};
  for (long offset = 0; offset < range.count; ++offset) {
    T partial = Operation::identity();
    step(range.first + offset, partial);
    prefixes.push_back({Operation::combine(prefixes.back().value, partial)});
  }
  return prefixes;
}

} // namespace detail

struct Team {
  template <class Body> void each(long first, long end, Body body) const {
    detail::scrambled(end - first, [&](long offset) { body(first + offset); });
  }

  template <class... Operations, class Body>
  void reduce(long first, long end, Body body, typename Operations::Result &...variables) const {
    detail::fold<Operations...>(
        [&](auto run) {
          each(first, end,
               [&](long index) { run([&](auto &...partials) { body(index, partials...); }); });
        },
        [&](auto... totals) { ((variables = Operations::apply(variables, totals)), ...); });
  }

  template <int Slots, class Body> void eachInSlots(long first, long end, Body body) const {
    each(first, end, [&](long index) { body(index, min<long>(index - first, Slots)); });
  }

  template <int Slots, class... Operations, class Body>
  void reduceInSlots(long first, long end, Body body,
                     typename Operations::Result &...variables) const {
    reduce<Operations...>(
        first, end,
        [&](long index, auto &...partials) {
          body(index, min<long>(index - first, Slots), partials...);
        },
        variables...);
  }

  template <class Operation, class T, class Step, class Body>
  void scan(long first, long end, T &total, Step step, Body body) const {
    const auto prefixes = detail::prefixesOf<Operation>({first, end}, total, step);
    each(first, end, [&](long index) { body(index, prefixes[index - first].value); });
    total = prefixes.back().value;
  }

  template <class Body> void once(Body body) const { body(); }
};

template <class Body, int Rank> void map(Region &region, Body body, Grid<Rank> grid) {
  if (grid.points() == 0) return;
  region.launching(Body::name);
  detail::eachPoint(grid,
                    [&](auto... at) { detail::resume(body, detail::load(body, at...), at...); });
  region.launched();
}

template <class Body, int Rank, class... Operations>
void reduce(Region &region, Body body, Grid<Rank> grid, Into<Operations>... into) {
  region.launching(Body::name);
  detail::fold<Operations...>(
      [&](auto run) {
        detail::eachPoint(grid, [&](auto... indices) {
          run([&](auto &...partials) {
            detail::resume(body, detail::load(body, indices...), indices..., partials...);
          });
        });
      },
      [&](auto... totals) { (into.finish(totals), ...); });
  region.launched();
}

namespace detail {

template <class Body> struct WithTeam : Body {
  template <class... Arguments> void operator()(Arguments &&...arguments) const {
    Body::operator()(Team{}, arguments...);
  }
};

} // namespace detail

template <class Body, int Rank, class... Operations>
void teams(Region &region, Body body, Grid<Rank> grid, TeamShape /*shape*/,
           Into<Operations>... into) {
  if constexpr (sizeof...(Operations) == 0)
    map(region, detail::WithTeam<Body>{body}, grid);
  else
    reduce(region, detail::WithTeam<Body>{body}, grid, into...);
}

template <class Step, class Body, class Operation>
void scan(Region &region, Step step, Body body, Grid<1> grid, Into<Operation> into) {
  using namespace detail;
  const Range range = grid.ranges[0];
  region.launching(Step::name);
  const auto prefixes =
      prefixesOf<Operation>(range, into.cell.get(), [&](long index, auto &partial) {
        resume(step, load(body, index), index, partial);
      });
  region.launched();
  region.launching(Body::name);
  eachPoint(grid,
            [&](long index) { runAt(body, Point<1>{index}, prefixes[index - range.first].value); });
  into.cell.set(prefixes.back().value);
  region.launched();
}

template <auto... Arrays, class Body, int Rank, class... Operations>
void tally(Region &region, Body body, Grid<Rank> grid, Into<Operations>... into) {
  if constexpr (sizeof...(Operations) == 0)
    map(region, body, grid);
  else
    reduce(region, body, grid, into...);
}

template <class Body> void serial(Region &region, Body body) {
  region.launching(Body::name);
  body();
  region.launched();
}

/// Replaces `target` by `update(target)` in one step, and returns the old value.
template <class T, class Update> T atomicUpdate(T &target, Update update) {
  const T old = target;
  target = update(old);
  return old;
}

template <class T> T atomicAdd(T &target, Exactly<T> amount) {
  return atomicUpdate(target, [&](T old) { return Sum<T>::combine(old, amount); });
}

template <class T> void scatterAdd(T &target, Exactly<T> amount) { atomicAdd(target, amount); }

} // namespace looplift
