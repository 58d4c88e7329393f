#include "device/cuda/CudaLaunches.h"

#include "device/cuda/CudaCheck.h"
#include "device/cuda/CudaStream.h"
#include "trace/Counters.h"
#include "trace/Report.h"

#include <cstring>
#include <map>
#include <optional>
#include <vector>

namespace looplift::launches {
namespace {

using detail::KernelHandle;
using detail::LaunchShape;

/// Operations in a kernel. Larger ones hide the cost of their launch, and should start at once.
constexpr double mostHeldWork = 1e7;
/// A program that waits for the device more often than this gains nothing from batches.
constexpr long launchesBeforeHolding = 32;
constexpr std::size_t shortestBatch = 32;
constexpr std::size_t longestBatch = 256;
/// Making a graph costs as much as two plain runs of its kernels.
constexpr int runsBeforeGraph = 2;
constexpr std::size_t mostSequences = 64;

void launch(KernelHandle handle, const LaunchShape &shape, void **arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{shape.blocks, shape.threads, shape.sharedBytes,
                                         ownStream(),  &early,        handle.startsEarly ? 1U : 0U};
  checkCuda(cudaLaunchKernelExC(&configuration, handle.kernel, arguments), "a launch");
}

/// Blocks that wait for one another must all be on the card at once, which CUDA then ensures.
void launchAllResident(const detail::Launch &next) {
  LOOPLIFT_CUDA(cudaLaunchCooperativeKernel(next.handle.kernel, next.shape.blocks,
                                            next.shape.threads, next.arguments,
                                            next.shape.sharedBytes, ownStream()));
}

/// Launches, with copies of their arguments.
class Batch {
public:
  std::size_t size() const { return kernels_.size(); }
  const std::vector<cudaKernel_t> &kernels() const { return kernels_; }
  bool startsEarly(std::size_t index) const { return entries_[index].handle.startsEarly; }

  void add(const detail::Launch &launch) {
    Entry entry{launch.handle, launch.shape, offsets_.size(), offsets_.size() + launch.count,
                bytes_.size()};
    for (int index = 0; index < launch.count; ++index) {
      const auto *first = static_cast<const char *>(launch.arguments[index]);
      offsets_.push_back(bytes_.size());
      bytes_.insert(bytes_.end(), first, first + launch.sizes[index]);
    }
    entry.endByte = bytes_.size();
    entries_.push_back(entry);
    kernels_.push_back(launch.handle.kernel);
  }

  void clear() {
    kernels_.clear();
    entries_.clear();
    offsets_.clear();
    bytes_.clear();
  }

  void launchEach() {
    for (const Entry &entry : entries_) launch(entry.handle, entry.shape, argumentsOf(entry));
  }

  /// It holds until the next call.
  cudaKernelNodeParams node(std::size_t index) {
    const Entry &entry = entries_[index];
    return {entry.handle.kernel,     entry.shape.blocks, entry.shape.threads,
            entry.shape.sharedBytes, argumentsOf(entry), nullptr};
  }

  /// The other batch has the same kernels, and so the same layout of arguments.
  bool agreesAt(std::size_t index, const Batch &other) const {
    const Entry &entry = entries_[index];
    return std::memcmp(&entry.shape, &other.entries_[index].shape, sizeof(LaunchShape)) == 0 &&
           std::equal(bytes_.data() + entry.firstByte, bytes_.data() + entry.endByte,
                      other.bytes_.data() + entry.firstByte);
  }

private:
  struct Entry {
    KernelHandle handle;
    LaunchShape shape;
    std::size_t firstArgument;
    std::size_t endArgument;
    std::size_t firstByte;
    std::size_t endByte = 0;
  };

  void **argumentsOf(const Entry &entry) {
    arguments_.clear();
    for (std::size_t index = entry.firstArgument; index < entry.endArgument; ++index)
      arguments_.push_back(&bytes_[offsets_[index]]);
    return arguments_.data();
  }

  std::vector<cudaKernel_t> kernels_;
  std::vector<Entry> entries_;
  std::vector<std::size_t> offsets_;
  std::vector<char> bytes_;
  std::vector<void *> arguments_;
};

/// A chain of kernels. Only the nodes whose arguments or shapes have changed are set anew.
class Graph {
public:
  explicit Graph(Batch &batch) : held_(batch), nodes_(batch.size()) {
    LOOPLIFT_CUDA(cudaGraphCreate(&graph_, 0));
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const cudaKernelNodeParams node = batch.node(index);
      LOOPLIFT_CUDA(cudaGraphAddKernelNode(&nodes_[index], graph_, nullptr, 0, &node));
      if (index == 0) continue;
      cudaGraphEdgeData edge{};
      if (batch.startsEarly(index)) {
        edge.type = cudaGraphDependencyTypeProgrammatic;
        edge.from_port = cudaGraphKernelNodePortProgrammatic;
      }
      LOOPLIFT_CUDA(cudaGraphAddDependencies(graph_, &nodes_[index - 1], &nodes_[index], &edge, 1));
    }
    LOOPLIFT_CUDA(cudaGraphInstantiate(&executable_, graph_, 0));
  }
  Graph(const Graph &) = delete;
  Graph &operator=(const Graph &) = delete;
  /// CUDA keeps a graph that is in flight until it ends.
  ~Graph() {
    static_cast<void>(cudaGraphExecDestroy(executable_));
    static_cast<void>(cudaGraphDestroy(graph_));
  }

  /// Leaves its old contents in `batch`.
  void run(Batch &batch) {
    for (std::size_t index = 0; index < batch.size(); ++index) {
      if (batch.agreesAt(index, held_)) continue;
      const cudaKernelNodeParams node = batch.node(index);
      LOOPLIFT_CUDA(cudaGraphExecKernelNodeSetParams(executable_, nodes_[index], &node));
    }
    std::swap(held_, batch);
    LOOPLIFT_CUDA(cudaGraphLaunch(executable_, ownStream()));
    ++counters.graphLaunches;
  }

private:
  Batch held_;
  std::vector<cudaGraphNode_t> nodes_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

/// The batches that have the same kernels in the same order.
class Sequence {
public:
  void run(Batch &batch) {
    if (runs_++ < runsBeforeGraph) return batch.launchEach();
    if (!graph_) graph_.emplace(batch);
    graph_->run(batch);
  }

private:
  long runs_ = 0;
  std::optional<Graph> graph_;
};

class Queue {
public:
  void add(const detail::Launch &next, bool small) {
    if (!small || next.shape.allResident) flush();
    if (next.shape.allResident) return launchAllResident(next);
    if (streak_++ < launchesBeforeHolding) return launch(next.handle, next.shape, next.arguments);
    // Cutting where the first kernel comes round again gives a time loop equal batches.
    if (held_.size() == longestBatch ||
        (held_.size() >= shortestBatch && held_.kernels().front() == next.handle.kernel)) {
      if (sequences_.size() == mostSequences && !sequences_.contains(held_.kernels()))
        sequences_.clear();
      sequences_[held_.kernels()].run(held_);
      held_.clear();
    }
    held_.add(next);
  }

  void flush() {
    streak_ = 0;
    held_.launchEach();
    held_.clear();
  }

  void forget() {
    flush();
    sequences_.clear();
  }

private:
  long streak_ = 0;
  Batch held_;
  std::map<std::vector<cudaKernel_t>, Sequence> sequences_;
};

Queue *queue = nullptr;

} // namespace

void add(const detail::Launch &launch, double work) { queue->add(launch, work <= mostHeldWork); }
void flush() { queue->flush(); }
void forget() { queue->forget(); }
void abandon() { queue = new Queue; }

} // namespace looplift::launches
