#include "boundary/mpi/Datatypes.h"

#include "support/PrivateHeap.h"

#include <memory>
#include <mutex>

namespace looplift::boundary::mpi {
namespace {

enum Combiner {
  Named,
  Duplicate,
  Contiguous,
  Vector,
  ByteVector = 5,
  Indexed,
  ByteIndexed = 8,
  IndexedBlock,
  Struct = 11,
  Subarray,
  Resized = 17,
  ByteIndexedBlock,
};

/// A list of strips that gives up when it grows long.
class Strips {
public:
  static Strips unknown() {
    Strips none;
    none.isKnown_ = false;
    return none;
  }
  const std::vector<Strip> &list() const { return list_; }

  void add(Strip next) {
    constexpr std::size_t mostStrips = 4096;
    if (next.bytes == 0 || !isKnown_ || (!list_.empty() && extend(list_.back(), next))) return;
    list_.push_back(next);
    if (list_.size() > mostStrips) *this = unknown();
  }

  /// Adds copies of `each`, `step` bytes apart.
  void repeat(const Strips &each, long first, long count, long step) {
    if (!each.isKnown_) *this = unknown();
    if (count <= 0 || each.list_.empty()) return;
    const Strip &only = each.list_.front();
    if (each.list_.size() == 1 && only.rows == 1 && step == only.bytes)
      return add({first + only.first, count * step});
    if (each.list_.size() == 1 && only.rows == 1 && isPitch(step, only.bytes))
      return add({first + only.first, only.bytes, count, step});
    for (long index = 0; index < count && isKnown_; ++index)
      for (const Strip &strip : each.list_)
        add({first + index * step + strip.first, strip.bytes, strip.rows, strip.pitch});
  }

private:
  /// Rows that lie further apart may belong to different arrays.
  static bool isPitch(long pitch, long bytes) { return pitch > bytes && pitch < 1L << 27; }

  static bool extend(Strip &last, const Strip &next) {
    if (last.rows == 1 && next.rows == 1 && next.first == last.first + last.bytes) {
      last.bytes += next.bytes;
      return true;
    }
    const long pitch = last.rows > 1 ? last.pitch : next.first - last.first;
    if (next.bytes != last.bytes || !isPitch(pitch, last.bytes) ||
        next.first != last.first + last.rows * pitch || (next.rows > 1 && next.pitch != pitch))
      return false;
    last = {last.first, last.bytes, last.rows + next.rows, pitch};
    return true;
  }

  std::vector<Strip> list_;
  bool isKnown_ = true;
};

struct Type {
  long bytes = 0;
  long extent = 0;
  long trueFirst = 0;
  long trueExtent = 0;
  Strips strips;
};

struct Envelope {
  explicit Envelope(Handle type) {
    library.typeEnvelope(type, &integers, &addresses, &types, &combiner);
    combiner -= library.namedCombiner;
  }
  int integers = 0;
  int addresses = 0;
  int types = 0;
  int combiner = 0;
};

Type describe(Handle handle);

Strips subarray(std::span<const int> integers, const Type &element) {
  const int rank = integers[0];
  const bool isRowMajor = integers[1 + 3 * rank] == library.rowMajor;
  Strips inner = element.strips;
  long step = element.extent;
  for (int level = 0; level < rank; ++level) {
    const int axis = isRowMajor ? rank - 1 - level : level;
    Strips outer;
    outer.repeat(inner, integers[1 + 2 * rank + axis] * step, integers[1 + rank + axis], step);
    inner = std::move(outer);
    step *= integers[1 + axis];
  }
  return inner;
}

Strips combine(int combiner, std::span<const int> integers, std::span<const long> addresses,
               std::span<const Type> parts) {
  if (parts.empty()) return Strips::unknown();
  const Type &part = parts.front();
  if (combiner == Duplicate || combiner == Resized) return part.strips;
  if (combiner == Subarray) return subarray(integers, part);
  Strips all;
  const long count = integers[0];
  const auto addBlocks = [&](auto firstOf, bool haveOneLength) {
    for (long block = 0; block < count; ++block) {
      const Type &each = parts[combiner == Struct ? block : 0];
      all.repeat(each.strips, firstOf(block), integers[haveOneLength ? 1 : 1 + block], each.extent);
    }
  };
  const auto inBytes = [&](long block) { return addresses[block]; };
  switch (combiner) {
  case Contiguous: all.repeat(part.strips, 0, count, part.extent); break;
  case Vector:
    addBlocks([&](long block) { return block * integers[2] * part.extent; }, true);
    break;
  case ByteVector: addBlocks([&](long block) { return block * addresses[0]; }, true); break;
  case Indexed:
    addBlocks([&](long block) { return integers[1 + count + block] * part.extent; }, false);
    break;
  case IndexedBlock:
    addBlocks([&](long block) { return integers[2 + block] * part.extent; }, true);
    break;
  case ByteIndexed:
  case Struct: addBlocks(inBytes, false); break;
  case ByteIndexedBlock: addBlocks(inBytes, true); break;
  default: return Strips::unknown();
  }
  return all;
}

Strips flatten(Handle handle, const Type &type) {
  const Envelope envelope(handle);
  if (envelope.combiner == Named || envelope.types == 0) {
    Strips whole = type.bytes == type.trueExtent ? Strips() : Strips::unknown();
    whole.add({type.trueFirst, type.bytes});
    return whole;
  }
  std::vector<int> integers(envelope.integers);
  std::vector<long> addresses(envelope.addresses);
  std::vector<Handle> handles(envelope.types);
  library.typeContents(handle, envelope.integers, envelope.addresses, envelope.types,
                       integers.data(), addresses.data(), handles.data());
  std::vector<Type> parts;
  for (int index = 0; index < envelope.types; ++index) {
    Handle part = library.handleAt(static_cast<long>(addressOf(handles.data())), index);
    parts.push_back(describe(part));
    if (Envelope(part).types != 0) library.typeFree(&part);
  }
  return combine(envelope.combiner, integers, addresses, parts);
}

Type describe(Handle handle) {
  Type type;
  long lowerBound = 0;
  library.typeSize(handle, &type.bytes);
  library.typeExtent(handle, &lowerBound, &type.extent);
  library.typeTrueExtent(handle, &type.trueFirst, &type.trueExtent);
  type.strips = flatten(handle, type);
  return type;
}

struct Cache {
  std::map<Handle, std::shared_ptr<const Type>> types;
  std::mutex mutex;
};

std::shared_ptr<const Type> typeOf(Handle handle) {
  auto &cache = immortal<Cache>();
  const std::scoped_lock lock(cache.mutex);
  std::shared_ptr<const Type> &known = cache.types[handle];
  if (!known) known = std::make_shared<Type>(describe(handle));
  return known;
}

} // namespace

Layout layoutOf(long buffer, long count, Handle handle) {
  const std::shared_ptr<const Type> type = count > 0 ? typeOf(handle) : nullptr;
  if (!type || type->bytes <= 0) return {};
  const long first = buffer + type->trueFirst;
  const long span = (count - 1) * type->extent;
  Strips strips;
  strips.repeat(type->strips, buffer, count, type->extent);
  Layout layout{Interval::at(first + std::min(span, 0L), std::abs(span) + type->trueExtent),
                count * type->bytes, strips.list()};
  // The library's own figures vouch for the reading of its type.
  long bytes = 0;
  for (const Strip &strip : layout.strips)
    bytes += layout.hull.contains(strip.hull()) ? strip.rows * strip.bytes : 0;
  if (bytes != layout.bytes) layout.strips.clear();
  return layout;
}

long extentOf(Handle type) { return typeOf(type)->extent; }

void forgetType(Handle type) {
  auto &cache = immortal<Cache>();
  const std::scoped_lock lock(cache.mutex);
  cache.types.erase(type);
}

} // namespace looplift::boundary::mpi
