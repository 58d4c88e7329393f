#include "libraries/lists/Schedule.h"

#include "libraries/lists/Waves.h"
#include "libraries/products/Plan.h"

#include <array>
#include <bit>
#include <map>
#include <numeric>

namespace looplift::contraction {
namespace {

std::optional<Plan> planPlainProduct(Problem problem) {
  if (isInteger(problem.element) || problem.variant != Variant::Product || problem.hasTriangle() ||
      points(problem.summed) == 0)
    return std::nullopt;
  simplify(problem);
  Plan plan = makePlan(problem);
  if (plan.gemm.batch > 1 || plan.packedElements() > 0 || !writesDirectly(plan) ||
      !keepsMeaning(problem.alpha) || !blas::accepts(plan.gemm))
    return std::nullopt;
  return plan;
}

/// Given lists of pointers, cuBLAS judges by the sizes alone whether they suit its tensor cores.
bool isAligned(const Gemm &product) {
  constexpr Address alignment = 16;
  const Address all =
      addressOf(product.a.data) | addressOf(product.b.data) | addressOf(product.c.data);
  return all % alignment == 0;
}

class Scheduler {
public:
  void add(const Problem &problem) {
    if (points(problem.outputs) > 0)
      entries_.push_back({shapeOf(problem), problem.a, problem.b, problem.c});
  }

  Schedule finish() const {
    std::vector<Patch> patches;
    patches.reserve(entries_.size());
    for (const Entry &entry : entries_) patches.push_back(patchOf(entry));
    const std::vector<long> waves = assignWaves(patches);
    std::vector<std::size_t> order(entries_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) {
      return std::tuple(waves[index], entries_[index].shape, index);
    });

    Schedule schedule;
    std::array<std::vector<char *>, 3> pointers;
    std::size_t lastShape = 0;
    for (const std::size_t index : order) {
      schedule.waves.resize(waves[index] + 1);
      Wave &wave = schedule.waves.back();
      const Entry &entry = entries_[index];
      const std::optional<Gemm> product = gemmOf(entry);
      if (!product) {
        wave.others.push_back(problemOf(entry));
        continue;
      }
      if (wave.members++ > 0 && entry.shape == lastShape)
        ++wave.groups.back().batch;
      else
        wave.groups.push_back(*product);
      wave.groups.back().aligned &= isAligned(*product);
      lastShape = entry.shape;
      pointers[0].push_back(product->a.data);
      pointers[1].push_back(product->b.data);
      pointers[2].push_back(product->c.data);
    }
    for (const std::vector<char *> &list : pointers)
      schedule.pointers.insert(schedule.pointers.end(), list.begin(), list.end());
    for (Wave &wave : schedule.waves) {
      wave.firstListed = schedule.listed.size();
      if (wave.members > 1)
        std::ranges::copy(listGroups(wave.groups), std::back_inserter(schedule.listed));
    }
    return schedule;
  }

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

  std::size_t shapeOf(const Problem &problem) {
    key_ = {problem.replace ? 1 : 0,
            problem.addsSum ? 1 : 0,
            std::bit_cast<long>(problem.alpha.real),
            std::bit_cast<long>(problem.alpha.imaginary),
            static_cast<long>(problem.alpha.integer),
            std::bit_cast<long>(problem.beta),
            static_cast<long>(problem.variant),
            static_cast<long>(problem.scaled),
            problem.slack};
    for (const Axes *axes : {&problem.outputs, &problem.summed})
      for (const Axis &axis : *axes)
        key_.insert(key_.end(), {axis.count, axis.a, axis.b, axis.c, axis.slack});
    const auto [found, fresh] = shapeNumbers_.try_emplace(key_, shapes_.size());
    if (fresh) shapes_.push_back({problem, planPlainProduct(problem)});
    return found->second;
  }

  Problem problemOf(const Entry &entry) const {
    Problem problem = shapes_[entry.shape].problem;
    problem.a = entry.a;
    problem.b = entry.b;
    problem.c = entry.c;
    return problem;
  }

  std::optional<Gemm> gemmOf(const Entry &entry) const {
    const Shape &shape = shapes_[entry.shape];
    if (!shape.plan) return std::nullopt;
    Gemm product = shape.plan->gemm;
    const auto move = [](Matrix &matrix, const char *from, const char *to) {
      matrix.data = pointerTo(addressOf(matrix.data) - addressOf(from) + addressOf(to));
    };
    move(shape.plan->exchanged ? product.b : product.a, shape.problem.a, entry.a);
    move(shape.plan->exchanged ? product.a : product.b, shape.problem.b, entry.b);
    move(product.c, shape.problem.c, entry.c);
    if (isHalf(product.element) && !isAligned(product)) return std::nullopt;
    return product;
  }

  Patch patchOf(const Entry &entry) const {
    const long bytes = outputBytes(shapes_[entry.shape].problem.element);
    if (const std::optional<Gemm> product = gemmOf(entry))
      return {addressOf(product->c.data), product->m * bytes, product->n,
              product->c.leading * bytes};
    const Problem problem = problemOf(entry);
    const Interval hull = problem.hull(&Axis::c);
    // The last element may have an imaginary part.
    return {hull.first,
            static_cast<long>(hull.size()) + (problem.variant == Variant::Product ? 0 : bytes)};
  }

  std::vector<Shape> shapes_;
  std::map<std::vector<long>, std::size_t> shapeNumbers_;
  /// Kept between calls, to spare an allocation for each product.
  std::vector<long> key_;
  std::vector<Entry> entries_;
};

} // namespace

Schedule makeSchedule(std::span<const Head> heads, std::span<const Index> indices) {
  Scheduler scheduler;
  for (const Head &head : heads) {
    scheduler.add({head, indices.first(head.rank)});
    indices = indices.subspan(head.rank);
  }
  return scheduler.finish();
}

} // namespace looplift::contraction
