// A batch as a CUDA graph, in which launches that share no written buffer run side by side.
#pragma once

#include "device/cuda/CudaBatch.h"

namespace looplift::launches {

class Graph {
public:
  Graph() = default;
  Graph(const Graph &) = delete;
  Graph &operator=(const Graph &) = delete;
  ~Graph();

  // These return false if they have run nothing. Otherwise they leave any contents in `batch`.

  bool buildAndRun(Batch &batch);
  /// For a batch of the same kernels. Only the nodes whose arguments have changed are set anew.
  bool rerun(Batch &batch);

private:
  bool addNode(Batch &batch, std::size_t index);
  bool updateNode(Batch &batch, std::size_t index);
  void launch(Batch &batch);

  Batch held_;
  Batch::Order order_;
  std::vector<cudaGraphNode_t> nodes_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

} // namespace looplift::launches
