#include "List.h"

#include "../Activity.h"
#include "Perform.h"
#include "Scratch.h"

#include <numeric>

namespace looplift::contraction {
namespace {

std::optional<Plan> planPlainProduct(Problem problem) {
  if (isInteger(problem.element) || problem.hasTriangle() || points(problem.summed) == 0)
    return std::nullopt;
  simplify(problem);
  Plan plan = makePlan(problem);
  if (plan.gemm.batch > 1 || plan.packedElements() > 0 || !writesDirectly(plan) ||
      !keepsMeaning(problem.alpha) || !blas::accepts(plan.gemm))
    return std::nullopt;
  return plan;
}

/// Given lists of pointers, cuBLAS judges the alignment of halves by their sizes alone.
bool suitsPointerLists(const Gemm &product) {
  constexpr Address alignment = 16;
  const Address all =
      addressOf(product.a.data) | addressOf(product.b.data) | addressOf(product.c.data);
  return product.element != Element::Half || all % alignment == 0;
}

} // namespace

void List::add(const Problem &problem) {
  if (points(problem.outputs) > 0)
    entries_.push_back({shapeOf(problem), problem.a, problem.b, problem.c});
}

std::size_t List::shapeOf(const Problem &problem) {
  key_ = {problem.replace ? 1 : 0, std::bit_cast<long>(problem.alpha.real),
          static_cast<long>(problem.alpha.integer), problem.slack};
  for (const Axes *axes : {&problem.outputs, &problem.summed})
    for (const Axis &axis : *axes)
      key_.insert(key_.end(), {axis.count, axis.a, axis.b, axis.c, axis.slack});
  const auto [found, fresh] = shapeNumbers_.try_emplace(key_, shapes_.size());
  if (fresh) shapes_.push_back({problem, planPlainProduct(problem)});
  return found->second;
}

Problem List::problemOf(const Entry &entry) const {
  Problem problem = shapes_[entry.shape].problem;
  problem.a = entry.a;
  problem.b = entry.b;
  problem.c = entry.c;
  return problem;
}

std::optional<Gemm> List::gemmOf(const Entry &entry) const {
  const Shape &shape = shapes_[entry.shape];
  if (!shape.plan) return std::nullopt;
  Gemm product = shape.plan->gemm;
  const auto move = [](Matrix &matrix, const char *from, const char *to) {
    matrix.data = pointerTo(addressOf(matrix.data) - addressOf(from) + addressOf(to));
  };
  move(shape.plan->exchanged ? product.b : product.a, shape.problem.a, entry.a);
  move(shape.plan->exchanged ? product.a : product.b, shape.problem.b, entry.b);
  move(product.c, shape.problem.c, entry.c);
  if (!suitsPointerLists(product)) return std::nullopt;
  return product;
}

Patch List::patchOf(const Entry &entry) const {
  if (const std::optional<Gemm> product = gemmOf(entry)) {
    const long bytes = outputBytes(product->element);
    return {addressOf(product->c.data), product->m * bytes, product->n, product->c.leading * bytes};
  }
  const Interval hull = problemOf(entry).hull(&Axis::c);
  return {hull.first, static_cast<long>(hull.size())};
}

void List::run() {
  std::vector<Patch> patches;
  patches.reserve(entries_.size());
  for (const Entry &entry : entries_) patches.push_back(patchOf(entry));
  std::vector<long> waves = assignWaves(patches);

  std::vector<std::size_t> order(entries_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(
      order, {}, [&](std::size_t index) { return std::pair(waves[index], entries_[index].shape); });
  std::vector<Entry> ordered;
  ordered.reserve(order.size());
  for (const std::size_t index : order) ordered.push_back(entries_[index]);
  std::ranges::sort(waves);
  entries_.clear();
  if (!ordered.empty()) runWaves(ordered, waves);
}

void List::runWaves(const std::vector<Entry> &entries, const std::vector<long> &waves) {
  // All the pointers of a, then of b, then of c, in one copy.
  const std::size_t count = entries.size();
  std::vector<char *> pointers(3 * count);
  std::size_t listed = 0;
  for (const Entry &entry : entries)
    if (const std::optional<Gemm> product = gemmOf(entry)) {
      pointers[listed] = product->a.data;
      pointers[count + listed] = product->b.data;
      pointers[2 * count + listed++] = product->c.data;
    }
  Scratch scratch(region_);
  const std::size_t bytes = pointers.size() * sizeof(char *);
  char *onDevice = listed > 1 ? scratch.take(bytes) : nullptr;
  if (onDevice)
    copyToDevice(onDevice, static_cast<const void *>(pointers.data()), bytes, "a list of products");

  auto *next = reinterpret_cast<char *const *>(onDevice);
  for (std::size_t index = 0; index < count;) {
    std::vector<Gemm> groups;
    std::size_t lastShape = shapes_.size();
    long members = 0;
    for (const long wave = waves[index]; index < count && waves[index] == wave; ++index) {
      const Entry &entry = entries[index];
      const std::optional<Gemm> product = onDevice ? gemmOf(entry) : std::nullopt;
      if (!product) {
        perform(region_, problemOf(entry));
        continue;
      }
      if (entry.shape == lastShape)
        ++groups.back().batch;
      else
        groups.push_back(*product);
      lastShape = entry.shape;
      ++members;
    }
    if (members == 1) multiply(region_, groups.front());
    if (members > 1) {
      const Activity activity(Activity::LibraryCall, "grouped gemm");
      blas::groupedGemm(groups, {next, next + count, next + 2 * count});
    }
    next += members;
  }
}

} // namespace looplift::contraction
