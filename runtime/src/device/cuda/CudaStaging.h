// Large copies of host memory, through a ring of pinned memory that several threads fill or
// empty. One thread's memcpy is slower than the bus, and that is all that cudaMemcpy uses.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <atomic>
#include <cstddef>

namespace looplift {

/// The caller's thread makes every CUDA call, since threads would queue for the driver's lock.
/// Its helpers never end, so a Staging must not be destroyed.
class Staging {
public:
  Staging();
  /// Takes its pinned memory and events from the current context.
  cudaError_t open(cudaStream_t stream);

  /// Both are ordered in the stream, and have finished with the host's memory when they return.
  void upload(char *device, const char *host, std::size_t bytes);
  void download(char *host, const char *device, std::size_t bytes);

private:
  using Copy = void *(*)(void *, const void *, std::size_t);
  /// A helper copies a slice at a time, and a segment crosses the bus at a time.
  static constexpr std::size_t sliceBytes = 128 << 10;
  static constexpr std::size_t slicesInSegment = 24;
  static constexpr std::size_t segmentBytes = sliceBytes * slicesInSegment;

  /// A place in the ring.
  struct alignas(64) Segment {
    char *pinned = nullptr;
    cudaEvent_t crossed = nullptr;
    std::atomic<std::size_t> slicesLeft = 0;
    // The helpers' task, which stays fixed while slices are left.
    Copy copy = nullptr;
    char *to = nullptr;
    const char *from = nullptr;
    std::size_t bytes = 0;
  };

  Segment &segment(std::size_t number) { return ring_[number % ring_.size()]; }
  /// Gives the next segment to the helpers.
  void offer(Copy copy, char *to, const char *from, std::size_t bytes);
  /// Copies one slice, if any is on offer.
  bool help();
  [[noreturn]] void serve();

  cudaStream_t stream_ = nullptr;
  std::array<Segment, 6> ring_;
  /// Slices are numbered through all copies.
  alignas(64) std::atomic<std::size_t> offered_ = 0;
  alignas(64) std::atomic<std::size_t> taken_ = 0;
  /// Idle helpers sleep on this, which has the width of a futex.
  std::atomic<unsigned> offers_ = 0;
};

} // namespace looplift
