#include "CudaStaging.h"

#include "CudaCheck.h"

#include <algorithm>
#include <csignal>
#include <thread>

namespace looplift {
namespace {

/// How long an idle helper looks for more work before it sleeps. Waking one is slow.
constexpr std::chrono::microseconds patience{300};

bool hasCrossed(cudaEvent_t event) {
  const cudaError_t state = cudaEventQuery(event);
  if (state != cudaErrorNotReady) checkCuda(state, "cudaEventQuery");
  return state == cudaSuccess;
}

} // namespace

Staging::Staging(cudaStream_t stream, Shape shape)
    : stream_(stream), shape_(shape), ring_(shape.segments) {
  void *pinned = nullptr;
  LOOPLIFT_CUDA(cudaHostAlloc(&pinned, ring_.size() * segmentBytes(), 0));
  for (std::size_t number = 0; number < ring_.size(); ++number) {
    ring_[number].pinned = static_cast<char *>(pinned) + number * segmentBytes();
    LOOPLIFT_CUDA(cudaEventCreateWithFlags(&ring_[number].crossed, cudaEventDisableTiming));
  }
  // Helpers inherit the mask, and so take none of the program's signals.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  for (unsigned helper = 0; helper < shape.helpers; ++helper)
    std::thread([this] { serve(); }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Staging::offer(char *to, const char *from, std::size_t bytes) {
  Segment &next = segment(offered_ / shape_.slicesInSegment);
  next.to = to;
  next.from = from;
  next.bytes = bytes;
  next.slicesLeft = shape_.slicesInSegment;
  offered_ += shape_.slicesInSegment;
  ++offers_;
  if (shape_.tree)
    offers_.notify_one();
  else
    offers_.notify_all();
}

bool Staging::help() {
  std::size_t slice = taken_;
  do {
    if (slice >= offered_) return false;
  } while (!taken_.compare_exchange_weak(slice, slice + 1));
  Segment &task = segment(slice / shape_.slicesInSegment);
  const std::size_t first = slice % shape_.slicesInSegment * shape_.sliceBytes;
  if (first < task.bytes)
    shape_.copy(task.to + first, task.from + first,
                std::min(shape_.sliceBytes, task.bytes - first));
  --task.slicesLeft;
  return true;
}

void Staging::serve() {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point worked = Clock::now();;) {
    const unsigned seen = offers_;
    if (help())
      worked = Clock::now();
    else if (Clock::now() - worked < patience)
      std::this_thread::yield();
    else {
      offers_.wait(seen);
      if (shape_.tree) {
        offers_.notify_one();
        offers_.notify_one();
      }
      worked = Clock::now();
    }
  }
}

void Staging::upload(char *device, const char *host, std::size_t bytes) {
  const std::size_t base = offered_ / shape_.slicesInSegment;
  const std::size_t segments = (bytes + segmentBytes() - 1) / segmentBytes();
  for (std::size_t filling = 0, sent = 0; sent < segments;) {
    Segment &oldest = segment(base + sent);
    if (sent < filling && oldest.slicesLeft == 0) {
      LOOPLIFT_CUDA(cudaMemcpyAsync(device + sent++ * segmentBytes(), oldest.pinned, oldest.bytes,
                                    cudaMemcpyHostToDevice, stream_));
      LOOPLIFT_CUDA(cudaEventRecord(oldest.crossed, stream_));
    } else if (filling < std::min(segments, sent + ring_.size()) &&
               hasCrossed(segment(base + filling).crossed)) {
      const std::size_t first = filling * segmentBytes();
      offer(segment(base + filling++).pinned, host + first,
            std::min(segmentBytes(), bytes - first));
    } else if (!help()) {
      std::this_thread::yield();
    }
  }
}

void Staging::download(char *host, const char *device, std::size_t bytes) {
  const std::size_t base = offered_ / shape_.slicesInSegment;
  const std::size_t segments = (bytes + segmentBytes() - 1) / segmentBytes();
  const auto bytesOf = [&](std::size_t number) {
    return std::min(segmentBytes(), bytes - number * segmentBytes());
  };
  for (std::size_t asked = 0, arrived = 0, done = 0; done < segments;) {
    if (done < arrived && segment(base + done).slicesLeft == 0) {
      ++done;
    } else if (arrived < asked && hasCrossed(segment(base + arrived).crossed)) {
      offer(host + arrived * segmentBytes(), segment(base + arrived).pinned, bytesOf(arrived));
      ++arrived;
    } else if (asked < std::min(segments, done + ring_.size())) {
      const Segment &vacant = segment(base + asked);
      LOOPLIFT_CUDA(cudaMemcpyAsync(vacant.pinned, device + asked * segmentBytes(), bytesOf(asked),
                                    cudaMemcpyDeviceToHost, stream_));
      LOOPLIFT_CUDA(cudaEventRecord(vacant.crossed, stream_));
      ++asked;
    } else if (!help()) {
      std::this_thread::yield();
    }
  }
}

} // namespace looplift
