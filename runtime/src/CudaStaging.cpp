#include "CudaStaging.h"

#include "Allocations.h"
#include "CudaCheck.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <functional>
#include <thread>

namespace looplift::staging {
namespace {

constexpr std::size_t chunkBytes = 1 << 20;

/// One thread's stream, and two buffers so that it can fill one while the other travels.
struct Lane {
  cudaStream_t stream = nullptr;
  std::array<char *, 2> buffers{};
  std::array<cudaEvent_t, 2> travelled{};
};

class Crew {
public:
  using Job = std::function<void(Lane &)>;

  static Crew &instance() {
    static auto *const crew = new Crew;
    return *crew;
  }

  /// Runs a job on every lane, the caller's included.
  void run(const Job &job) {
    job_ = &job;
    working_ = static_cast<int>(lanes_.size()) - 1;
    ++round_;
    round_.notify_all();
    job(lanes_[0]);
    for (int left = working_; left != 0; left = working_) working_.wait(left);
  }

private:
  Crew() : lanes_(std::clamp(std::thread::hardware_concurrency() * 3 / 4, 1U, 12U)) {
    void *pinned = nullptr;
    LOOPLIFT_CUDA(cudaMallocHost(&pinned, lanes_.size() * 2 * chunkBytes));
    auto *next = static_cast<char *>(pinned);
    int card = 0;
    LOOPLIFT_CUDA(cudaGetDevice(&card));
    for (Lane &lane : lanes_) {
      LOOPLIFT_CUDA(cudaStreamCreateWithFlags(&lane.stream, cudaStreamNonBlocking));
      for (int half = 0; half < 2; ++half, next += chunkBytes) {
        lane.buffers[half] = next;
        LOOPLIFT_CUDA(cudaEventCreateWithFlags(&lane.travelled[half], cudaEventDisableTiming));
      }
      if (&lane != lanes_.data()) std::thread([this, &lane, card] { serve(lane, card); }).detach();
    }
  }

  [[noreturn]] void serve(Lane &lane, int card) {
    const Untracked untracked;
    LOOPLIFT_CUDA(cudaSetDevice(card));
    for (unsigned seen = 0;; ++seen) {
      round_.wait(seen);
      (*job_)(lane);
      if (--working_ == 0) working_.notify_one();
    }
  }

  std::vector<Lane> lanes_;
  const Job *job_ = nullptr;
  std::atomic<unsigned> round_ = 0;
  std::atomic<int> working_ = 0;
};

/// Hands out the chunks of one copy, as offsets.
class Chunks {
public:
  explicit Chunks(std::size_t bytes) : all_{0, bytes} {}
  Interval next() {
    const std::size_t first = taken_.fetch_add(chunkBytes);
    return all_ & Interval{first, first + chunkBytes};
  }

private:
  Interval all_;
  std::atomic<std::size_t> taken_ = 0;
};

} // namespace

void upload(char *device, const char *host, std::size_t bytes) {
  Chunks chunks(bytes);
  Crew::instance().run([&](Lane &lane) {
    int half = 0;
    for (Interval chunk = chunks.next(); !chunk.empty(); chunk = chunks.next(), half ^= 1) {
      LOOPLIFT_CUDA(cudaEventSynchronize(lane.travelled[half]));
      std::memcpy(lane.buffers[half], host + chunk.first, chunk.size());
      LOOPLIFT_CUDA(cudaMemcpyAsync(device + chunk.first, lane.buffers[half], chunk.size(),
                                    cudaMemcpyHostToDevice, lane.stream));
      LOOPLIFT_CUDA(cudaEventRecord(lane.travelled[half], lane.stream));
    }
    LOOPLIFT_CUDA(cudaStreamSynchronize(lane.stream));
  });
}

void download(char *host, const char *device, std::size_t bytes) {
  Chunks chunks(bytes);
  Crew::instance().run([&](Lane &lane) {
    const auto request = [&](int half) {
      const Interval chunk = chunks.next();
      if (chunk.empty()) return chunk;
      LOOPLIFT_CUDA(cudaMemcpyAsync(lane.buffers[half], device + chunk.first, chunk.size(),
                                    cudaMemcpyDeviceToHost, lane.stream));
      LOOPLIFT_CUDA(cudaEventRecord(lane.travelled[half], lane.stream));
      return chunk;
    };
    int half = 0;
    for (Interval chunk = request(half); !chunk.empty(); half ^= 1) {
      const Interval following = request(half ^ 1);
      LOOPLIFT_CUDA(cudaEventSynchronize(lane.travelled[half]));
      std::memcpy(host + chunk.first, lane.buffers[half], chunk.size());
      chunk = following;
    }
  });
}

} // namespace looplift::staging
