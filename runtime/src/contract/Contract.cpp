// The entry points of looplift/contract.hpp.
#include "looplift/contract.hpp"
#include "List.h"
#include "Perform.h"
#include "looplift/detail/half.hpp"

#include <type_traits>

namespace looplift {
namespace {

using namespace contraction;

template <class In> constexpr Element elementOf() {
  if (std::is_integral_v<In>) return sizeof(In) == 4 ? Element::Int32 : Element::Int64;
  if (std::is_same_v<In, Half>) return Element::Half;
  return std::is_same_v<In, float> ? Element::Float : Element::Double;
}

void addAxes(Problem &problem, std::initializer_list<Index> indices, Triangle triangle) {
  const bool twoIndices = triangle.lesser != triangle.greater;
  // Beyond any count, but far from overflow.
  constexpr long farthest = 1L << 62;
  if (twoIndices) problem.slack = std::clamp(triangle.offset, -farthest, farthest);
  int number = 0;
  for (const Index &index : indices) {
    Axis axis{std::max(index.count, 0L), index.a, index.b, index.c, 0};
    if (twoIndices && number == triangle.lesser) axis.slack = -1;
    if (twoIndices && number == triangle.greater) axis.slack = 1;
    // An index that is compared with itself keeps all its values or none.
    if (!twoIndices && number == triangle.lesser && triangle.offset < 0) axis.count = 0;
    (axis.summed() ? problem.summed : problem.outputs).push_back(axis);
    ++number;
  }
}

template <class In, class Out> Problem eraseTypes(const Contraction<In, Out> &product) {
  Problem problem{elementOf<In>(),
                  product.output == Output::Replace,
                  {},
                  reinterpret_cast<char *>(product.c),
                  reinterpret_cast<const char *>(product.a),
                  reinterpret_cast<const char *>(product.b),
                  {},
                  {}};
  if constexpr (std::is_integral_v<Out>)
    problem.alpha.integer = static_cast<unsigned long>(product.alpha);
  else
    problem.alpha.real = product.alpha;
  addAxes(problem, product.indices, product.triangle);
  return problem;
}

} // namespace

template <class In, class Out> void contract(Region &region, const Contraction<In, Out> &product) {
  perform(region, eraseTypes(product));
}

template <class In, class Out>
ContractionList<In, Out>::ContractionList(Region &region) : list_(new List(region)) {}

template <class In, class Out> ContractionList<In, Out>::~ContractionList() { delete list_; }

template <class In, class Out>
void ContractionList<In, Out>::add(const Contraction<In, Out> &product) {
  list_->add(eraseTypes(product));
}

template <class In, class Out> void ContractionList<In, Out>::run() { list_->run(); }

#define LOOPLIFT_CONTRACTIONS(In, Out)                                                             \
  template void contract(Region &, const Contraction<In, Out> &);                                  \
  template class ContractionList<In, Out>

LOOPLIFT_CONTRACTIONS(Half, float);
LOOPLIFT_CONTRACTIONS(float, float);
LOOPLIFT_CONTRACTIONS(double, double);
LOOPLIFT_CONTRACTIONS(int, int);
LOOPLIFT_CONTRACTIONS(unsigned, unsigned);
LOOPLIFT_CONTRACTIONS(long, long);
LOOPLIFT_CONTRACTIONS(unsigned long, unsigned long);
LOOPLIFT_CONTRACTIONS(long long, long long);
LOOPLIFT_CONTRACTIONS(unsigned long long, unsigned long long);

} // namespace looplift
