// Launches and library calls that are held back, with copies of their arguments.
#pragma once

#include "looplift/detail/cuda/submit.hpp"

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace looplift::launches {

struct Touch {
  /// The start of one of the runtime's buffers on the device.
  const void *buffer;
  bool writes;
};
/// Nothing if a launch may touch any.
using Touches = std::optional<std::span<const Touch>>;

/// It only puts work in the runtime's stream, and the same each time.
class LibraryCall {
public:
  LibraryCall() = default;
  LibraryCall(const LibraryCall &) = delete;
  LibraryCall &operator=(const LibraryCall &) = delete;
  virtual ~LibraryCall() = default;
  virtual void issue() const = 0;
  virtual bool equals(const LibraryCall &other) const = 0;
};

void issue(const detail::Launch &launch);

class Batch {
public:
  static constexpr std::size_t mostEntries = 256;
  /// For each entry, those before it that it must wait for directly.
  using Order = std::vector<std::vector<unsigned char>>;

  std::size_t size() const { return kernels_.size(); }
  /// Null for a library call.
  const std::vector<cudaKernel_t> &kernels() const { return kernels_; }
  const LibraryCall *call(std::size_t index) const { return entries_[index].call.get(); }
  bool startsEarly(std::size_t index) const { return entries_[index].handle.startsEarly; }

  void add(const detail::Launch &launch, Touches touches);
  void add(std::unique_ptr<LibraryCall> call);
  void clear();
  void issueEach();

  /// It holds until the next call.
  cudaKernelNodeParams node(std::size_t index);
  Order order() const;

  // For these the other batch has the same kernels, and so the same layout of arguments.

  bool agreesAt(std::size_t index, const Batch &other) const;
  /// It surely has the same order.
  bool touchesTheSame(const Batch &other) const;

private:
  struct Entry {
    detail::KernelHandle handle;
    detail::LaunchShape shape;
    std::size_t firstArgument = 0;
    std::size_t endArgument = 0;
    std::size_t firstByte = 0;
    std::size_t endByte = 0;
    std::unique_ptr<LibraryCall> call = nullptr;
  };
  struct Use {
    std::size_t entry;
    /// Null stands for all, which each launch reads.
    const void *buffer;
    bool writes;
    bool operator==(const Use &) const = default;
  };

  void **argumentsOf(const Entry &entry);

  std::vector<cudaKernel_t> kernels_;
  std::vector<Entry> entries_;
  std::vector<Use> uses_;
  std::vector<std::size_t> offsets_;
  std::vector<char> bytes_;
  std::vector<void *> arguments_;
};

} // namespace looplift::launches
