#include "libraries/lists/List.h"

#include "device/Activity.h"
#include "libraries/kernels/Kernels.h"
#include "libraries/lists/Schedule.h"
#include "libraries/products/Perform.h"
#include "region/RegionState.h"
#include "trace/Settings.h"

#include <cstring>
#include <list>
#include <utility>

namespace looplift::contraction {
namespace {

struct Kept {
  std::vector<Head> heads;
  std::vector<Index> indices;
  Schedule schedule;
  /// The schedule's pointers, then its listed groups, on the device, if they are there.
  Pool::Buffer pointers = {};
  std::optional<Origin> origin = {};
};

template <class T> bool sameBytes(const std::vector<T> &left, const std::vector<T> &right) {
  return left.size() == right.size() &&
         (left.empty() ||
          std::memcmp(static_cast<const void *>(left.data()),
                      static_cast<const void *>(right.data()), left.size() * sizeof(T)) == 0);
}

/// The buffers of the last list. Growing fresh ones would take longer than the products.
Kept &spare() {
  static auto &buffers = *new Kept;
  return buffers;
}

/// The latest first. The runtime's lock is held.
std::list<Kept> &keptLists() {
  static auto &kept = *new std::list<Kept>;
  // A reset of the card frees their pointers.
  static int keptIn = 0;
  if (std::exchange(keptIn, device::generation()) != device::generation()) kept.clear();
  return kept;
}

Kept &keptFor(const std::vector<Head> &heads, const std::vector<Index> &indices, Mirrors &mirrors) {
  constexpr std::size_t mostKept = 16;
  std::list<Kept> &kept = keptLists();
  const auto found = std::ranges::find_if(kept, [&](const Kept &earlier) {
    return sameBytes(earlier.heads, heads) && sameBytes(earlier.indices, indices);
  });
  if (found != kept.end()) {
    kept.splice(kept.begin(), kept, found);
    return kept.front();
  }
  if (kept.size() == mostKept) {
    mirrors.give(kept.back().pointers);
    kept.pop_back();
  }
  return kept.emplace_front(Kept{heads, indices, makeSchedule(heads, indices)});
}

Problem problemOf(const Gemm &product) {
  const auto down = [](const Matrix &matrix) { return matrix.transposed ? matrix.leading : 1; };
  const auto across = [](const Matrix &matrix) { return matrix.transposed ? 1 : matrix.leading; };
  const Index indices[] = {{product.m, down(product.a), 0, 1},
                           {product.n, 0, across(product.b), product.c.leading},
                           {product.k, across(product.a), down(product.b), 0}};
  return {{product.c.data,
           product.a.data,
           product.b.data,
           product.alpha,
           product.beta,
           {},
           Variant::Product,
           Scaled::Product,
           product.element,
           product.replace,
           product.addsSum,
           3},
          indices};
}

/// False if there is no room.
bool runGrouped(Region &region, const Kept &kept, const Wave &wave, std::size_t done) {
  if (wave.members < 2 || !kept.pointers.memory) return false;
  const std::size_t count = kept.schedule.pointers.size() / 3;
  char *const *pointers = reinterpret_cast<char *const *>(kept.pointers.memory);
  const PointerLists lists{pointers + done, pointers + count + done, pointers + 2 * count + done};
  const auto *listed = reinterpret_cast<const ListedGroup *>(pointers + 3 * count);
  const NegativeZeros zeros(
      region, {{wave.groups.front()}, listed + wave.firstListed, std::ssize(wave.groups), lists},
      kept.schedule.listed[wave.firstListed + wave.groups.size()].firstStretch);
  if (!zeros.hasRoom()) return false;
  {
    const Activity activity(Activity::LibraryCall, "grouped gemm");
    blas::groupedGemm(wave.groups, lists);
  }
  zeros.restore();
  return true;
}

/// One call for each product, where the device has no room for a list of them.
void runSingly(Region &region, const Wave &wave, PointerLists lists) {
  for (Gemm product : wave.groups)
    for (long left = std::exchange(product.batch, 1); left > 0; --left) {
      product.a.data = *lists.a++;
      product.b.data = *lists.b++;
      product.c.data = *lists.c++;
      if (!keepingNegativeZeros(region, {product}, [&] { multiply(region, product); }))
        kernels::sum(region, problemOf(product));
    }
}

} // namespace

List::List(Region &region) : region_(region) {
  heads_.swap(spare().heads);
  indices_.swap(spare().indices);
  heads_.clear();
  indices_.clear();
}

List::~List() {
  heads_.swap(spare().heads);
  indices_.swap(spare().indices);
}

bool List::recall(long &id, std::span<const char> arguments) {
  static long lastId = 0;
  if (id == 0) id = ++lastId;
  Origin origin(id, arguments);
  std::list<Kept> &kept = keptLists();
  const auto found = std::ranges::find_if(kept, [&](const Kept &earlier) {
    return earlier.origin && earlier.origin->holdsFor(region_, origin);
  });
  recalled_ = found != kept.end();
  if (recalled_) {
    kept.splice(kept.begin(), kept, found);
  } else {
    origin_ = std::move(origin);
    region_.state().listLoads.emplace();
  }
  return recalled_;
}

void List::run() {
  const auto loads = std::exchange(region_.state().listLoads, {});
  std::optional<Origin> origin = std::exchange(origin_, {});
  if (heads_.empty() && !recalled_) return;
  region_.state().keepsBuffers = true;
  Mirrors &mirrors = region_.state().mirrors();
  Kept &kept =
      std::exchange(recalled_, false) ? keptLists().front() : keptFor(heads_, indices_, mirrors);
  if (origin && loads) {
    origin->record(region_, *loads);
    kept.origin = std::move(origin);
  }
  heads_.clear();
  indices_.clear();
  const std::vector<char *> &pointers = kept.schedule.pointers;
  const std::size_t count = pointers.size() / 3;
  if (count > 1 && !kept.pointers.memory) {
    const std::span first = std::as_bytes(std::span(pointers));
    std::vector<std::byte> bytes(first.begin(), first.end());
    std::ranges::copy(std::as_bytes(std::span(kept.schedule.listed)), std::back_inserter(bytes));
    kept.pointers = mirrors.take(std::bit_ceil(bytes.size()));
    if (kept.pointers.memory)
      copyToDevice(kept.pointers.memory, bytes.data(), bytes.size(), "a list of products");
  }
  std::size_t done = 0;
  for (const Wave &wave : kept.schedule.waves) {
    for (const Problem &problem : wave.others) perform(region_, problem);
    char *const *next = pointers.data() + done;
    if (!runGrouped(region_, kept, wave, done))
      runSingly(region_, wave, {next, next + count, next + 2 * count});
    done += wave.members;
  }
  // Under a limit, arrays have the better claim.
  if (settings().memoryLimit != SIZE_MAX) mirrors.give(std::exchange(kept.pointers, {}));
}

} // namespace looplift::contraction
