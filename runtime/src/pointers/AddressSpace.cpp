// The entry points of looplift/address_space.hpp.
#include "libraries/kernels/Scratch.h"
#include "placement/CostModel.h"
#include "pointers/Output.h"
#include "pointers/WorkingSet.h"
#include "region/Locate.h"
#include "region/Transfers.h"
#include "support/Clock.h"
#include "trace/Report.h"
#include "trace/Settings.h"

#include <bit>
#include <cstring>

namespace looplift {

using detail::MappedWindow;
using detail::Outcome;
using detail::Stop;

namespace {

constexpr int mostRetries = 200;
constexpr std::size_t leastStackBytes = 2 << 10;
constexpr std::size_t mostStackBytes = 128 << 10;
/// For the frame that finds the stack full, and the functions that it calls.
constexpr std::size_t stackMargin = 2 << 10;
constexpr std::size_t mostChunkBytes = 256 << 20;
constexpr std::size_t mostPrintedBytes = 256 << 20;

/// The launcher has read some scalars ahead, and keeps some to store afterwards. Kernels may not
/// write the first through a pointer, nor touch the second.
PrivateVector<MappedWindow> tableOf(const Region::State &state) {
  IntervalSet loaded;
  IntervalSet stored;
  for (const Interval load : state.loads) loaded.add(load);
  for (const Interval store : state.stores) stored.add(store);
  PrivateVector<MappedWindow> table;
  Address done = 0;
  for (const Reached &window : state.reached) {
    const auto add = [&](Interval part, bool isWritable) {
      table.push_back({{part.first, part.size(),
                        addressOf(window.mirror->deviceAddress(part.first)) - part.first},
                       static_cast<int>(&window - state.reached.data()),
                       isWritable});
    };
    for (const Interval part :
         stored.missing({std::max(done, window.range.first), window.range.end})) {
      for (const Interval open : loaded.missing(part)) add(open, window.writes);
      for (const Interval closed : loaded.within(part)) add(closed, false);
    }
    done = std::max(done, window.range.end);
  }
  std::ranges::sort(table, {}, [](const MappedWindow &each) { return each.window.first; });
  return table;
}

bool areSame(const MappedWindow &left, const MappedWindow &right) {
  return std::memcmp(&left.window, &right.window, sizeof left.window) == 0 &&
         left.mark == right.mark && left.isWritable == right.isWritable;
}

double secondsToKeep(std::span<const Reached> windows) {
  std::size_t unguarded = 0;
  for (const Reached &window : windows)
    unguarded += window.range.size() - (window.range & window.allocation.pages()).size();
  return secondsToKeepWindows(windows.size(), unguarded);
}

/// A heap that grows again doubles, so that few launches are undone.
std::size_t chunkFor(std::size_t wanted, std::size_t before) {
  return roundUp(std::max(wanted, std::min(2 * before, mostChunkBytes)),
                 std::max<std::size_t>(std::bit_floor(wanted) / 8, 16));
}

} // namespace

class AddressSpace::Transaction {
public:
  Transaction(Region &region, WorkingSet &known, detail::SpaceView &view)
      : region_(region), state_(region.state()), known_(known), view_(view) {}
  Transaction(const Transaction &) = delete;
  Transaction &operator=(const Transaction &) = delete;
  ~Transaction() {
    // Under a limit, arrays have the better claim.
    if (settings().memoryLimit != SIZE_MAX) state_.mirrors().give(std::exchange(known_.buffer, {}));
  }

  /// False if there is no room.
  bool begin(double iterations) {
    static_assert(sizeof(Outcome) <= Region::workspaceBytes / 2);
    view_.outcome = reinterpret_cast<Outcome *>(static_cast<char *>(region_.workspace()) +
                                                Region::workspaceBytes / 2);
    view_.stackBytes = static_cast<int>(known_.stackBytes);
    view_.printedCapacity = known_.printedBytes;
    view_.printed = scratch_.take(known_.printedBytes);
    if ((known_.printedBytes > 0 && !view_.printed) || !uploadTable() || !saveWrittenRanges() ||
        !makeHeap(iterations))
      return false;
    device::fill(view_.outcome, 0, offsetof(Outcome, missed));
    // The attempt before has waited for all earlier work, and has loaded the code.
    if (known_.retries > 0 && device::isCuda()) begunAt_ = secondsNow();
    return true;
  }

  bool commit() {
    PrivateVector<char> head(offsetof(Outcome, marks) + 2 * state_.reached.size());
    copyToHost(head.data(), view_.outcome, head.size(), "the outcome of a launch");
    const auto &outcome = *reinterpret_cast<const Outcome *>(head.data());
    const char *marks = head.data() + offsetof(Outcome, marks);
    for (WorkingSet::Witness &witness : known_.witnesses) {
      if (*marks++ != 0) witness.read = known_.launch;
      if (*marks++ != 0) witness.written = known_.launch;
    }
    if (outcome.stop != 0) {
      if (begunAt_)
        stoppedOnDevice(historyOf(state_.site, state_.cost.work), state_.cost,
                        secondsNow() - *begunAt_);
      undo();
      // The first launch has all its memory to find.
      if (known_.launch > 1)
        charge(state_.account(),
               timesOf(historyOf(state_.site, state_.cost.work), state_.cost).device);
      state_.launchedAt.reset();
      if (const char *obstacle = provideFor(outcome)) return giveUp(obstacle);
      return ++known_.retries > mostRetries && giveUp("its pointers keep leading to more memory");
    }
    if (outcome.printedBytes > 0 && !state_.verifies) {
      std::vector<char> records(outcome.printedBytes);
      copyToHost(records.data(), view_.printed, records.size(), "printed text");
      state_.afterwards = [records = std::move(records)] { replayOutput(records); };
    }
    charge(state_.account(), secondsToCopy(head.size()));
    ++known_.launch;
    known_.retries = 0;
    return true;
  }

  bool giveUp(const char *reason) {
    known_.retries = 0;
    return abandonAfterUndoing(region_, reason);
  }

private:
  struct Saved {
    char *place;
    std::size_t offset;
    std::size_t bytes;
  };

  bool uploadTable() {
    PrivateVector<MappedWindow> table = tableOf(state_);
    const std::size_t bytes = table.size() * sizeof(MappedWindow);
    if (std::exchange(known_.generation, device::generation()) != device::generation())
      known_.buffer = {};
    if (bytes > known_.buffer.bytes) {
      state_.mirrors().give(known_.buffer);
      known_.buffer = state_.mirrors().take(std::bit_ceil(bytes));
      known_.table.clear();
      if (!known_.buffer.memory) return false;
    }
    if (bytes > 0 && !std::ranges::equal(table, known_.table, areSame))
      copyToDevice(known_.buffer.memory, table.data(), bytes, "a table of addresses");
    known_.table = std::move(table);
    view_.windows = reinterpret_cast<const MappedWindow *>(known_.buffer.memory);
    view_.windowCount = static_cast<int>(known_.table.size());
    return true;
  }

  bool saveWrittenRanges() {
    std::size_t bytes = 0;
    const auto note = [&](const Mirror *mirror, Interval range) {
      char *place = mirror->deviceAddress(range.first);
      if (saved_.empty() || !Interval::at(saved_.back().place, saved_.back().bytes)
                                 .contains(Interval::at(place, range.size())))
        saved_.push_back(
            {place, std::exchange(bytes, bytes + roundUp(range.size(), 16)), range.size()});
    };
    for (const ArrayUse &use : state_.uses)
      if (use.mirror && use.writes()) note(use.mirror, use.range);
    for (const Reached &window : state_.reached)
      if (window.writes) note(window.mirror, window.range);
    copies_ = scratch_.take(bytes);
    if (!copies_) return bytes == 0;
    for (const Saved &part : saved_) device::copy(copies_ + part.offset, part.place, part.bytes);
    return true;
  }

  bool makeHeap(double iterations) {
    constexpr double threadsInMultiprocessor = 1024;
    const std::size_t each = view_.chunkBytes = known_.chunkBytes;
    if (each == 0) return true;
    auto count = static_cast<std::size_t>(
        std::clamp(iterations, 1.0, threadsInMultiprocessor * region_.multiprocessors()));
    for (count = std::min(count, known_.heapBytes / each); count > 0; count /= 2)
      if ((view_.chunks = scratch_.take(count * (each + sizeof(unsigned))))) break;
    if (count == 0) return false;
    view_.chunkCount = static_cast<int>(count);
    view_.isTaken = reinterpret_cast<unsigned *>(view_.chunks + count * each);
    device::fill(view_.isTaken, 0, count * sizeof(unsigned));
    return true;
  }

  void undo() {
    for (const Saved &part : saved_) device::copy(part.place, copies_ + part.offset, part.bytes);
    // Blocks that have stopped may have left a reduction's count half way.
    device::fill(region_.workspace(), 0, Region::workspaceHeaderBytes);
  }

  /// Null if the next attempt will get further, else why the loop needs the host.
  const char *provideFor(const Outcome &outcome) {
    const auto stop = static_cast<Stop>(outcome.stop);
    if (stop == Stop::Unsupported) {
      if (outcome.line != 0 && !state_.verifies && !std::exchange(known_.hasWarned, true))
        warn("this loop runs on the host whenever an iteration reaches line %d", outcome.line);
      return "it has reached code that only the host can run";
    }
    if (stop == Stop::Misaligned) return "it follows a pointer that is not aligned";
    if (stop == Stop::Escape)
      return "memory of its own outlives an iteration, or it frees the program's";
    if (outcome.heapWanted > mostChunkBytes) return "an iteration allocates too much";
    // Asking for the free memory takes longer than a launch, so it is done once.
    if (outcome.heapWanted > 0 && known_.heapBytes == 0)
      known_.heapBytes = std::max(device::freeBytes() / 3, mostChunkBytes);
    if (outcome.heapWanted > 0) known_.chunkBytes = chunkFor(outcome.heapWanted, known_.chunkBytes);
    if (outcome.printedBytes > mostPrintedBytes) return "it prints too much";
    if (outcome.printedBytes > known_.printedBytes) known_.printedBytes = 4 * outcome.printedBytes;
    if (stop == Stop::Stack) {
      if (known_.stackBytes >= mostStackBytes) return "its calls go too deep";
      state_.site.privateBytes += 3 * known_.stackBytes;
      state_.site.preparedIn = 0;
      known_.stackBytes *= 4;
    }
    PrivateVector<Address> missed(std::min(outcome.misses, Outcome::mostMisses));
    if (!missed.empty())
      copyToHost(missed.data(), view_.outcome->missed, missed.size() * sizeof(Address),
                 "addresses that a kernel lacks");
    for (const Address address : missed)
      if (!known_.add(state_, address & ~Outcome::writeBit, (address & Outcome::writeBit) != 0))
        return "a pointer leads to no memory, or to a scalar that the loop also names";
    return nullptr;
  }

  Region &region_;
  Region::State &state_;
  WorkingSet &known_;
  detail::SpaceView &view_;
  contraction::Scratch scratch_{region_};
  PrivateVector<Saved> saved_;
  char *copies_ = nullptr;
  std::optional<double> begunAt_;
};

AddressSpace::~AddressSpace() { delete transaction_; }

bool AddressSpace::start(Cost cost, Needs needs) {
  Region::State &state = region_.state();
  state.isSpeculative = state.keepsBuffers = true;
  state.mirrors();
  const bool isNew = !state.site.workingSet;
  WorkingSet &known = *(isNew ? state.site.workingSet = new WorkingSet : state.site.workingSet);
  if (isNew && needs.stack) {
    known.stackBytes = leastStackBytes;
    state.site.privateBytes += leastStackBytes + stackMargin;
  }
  // A long kernel may reach what the threads have handed it only at its end.
  if (isNew && !arraysOfTeam.empty()) {
    for (const Interval table : state.extents) known.add(state, table.first, false);
    for (const Interval array : arraysOfTeam)
      if (!array.empty())
        known.add(state, array.first, true), known.add(state, array.end - 1, true);
  }
  state.isRetry = known.retries > 0;
  History &history = historyOf(state.site, cost.work);
  if (known.witnesses.empty()) history.windowSeconds = state.attempt.windowSeconds;
  const double atOnce = known.heapBytes > 0
                            ? std::min(needs.iterations, static_cast<double>(known.heapBytes) /
                                                             static_cast<double>(known.chunkBytes))
                            : needs.iterations;
  cost.seconds = estimateForGeneralLoop(history, cost, atOnce);
  // Iterations that wait for the heap may take away the gain that the first attempt was made for.
  state.isRetry &= atOnce == needs.iterations || mayBeFasterOnDevice(history, cost);
  const bool mayUseStaleData = !known.witnesses.empty() && Mirror::staleRuns != 0;
  if (mayUseStaleData || region_.promising(cost)) {
    known.declare(state);
    if (!state.reached.empty())
      history.windowSeconds = std::max(secondsToKeep(state.reached), state.attempt.windowSeconds);
    state.isRetry &= !losesMuchOnDevice(history, cost);
    if (region_.start(cost)) {
      transaction_ = new Transaction(region_, known, view_);
      return transaction_->begin(needs.iterations) ||
             transaction_->giveUp("its data does not fit on the device");
    }
  }
  known.retries = 0;
  return false;
}

bool AddressSpace::commit() { return transaction_->commit(); }

bool AddressSpace::retries() const { return region_.state().site.workingSet->retries > 0; }

} // namespace looplift
