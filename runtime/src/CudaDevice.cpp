#include "CudaCheck.h"
#include "CudaStaging.h"
#include "Device.h"
#include "Settings.h"

#include <cstring>
#include <string>

namespace looplift::device {
namespace {

cudaStream_t theStream = nullptr;
int multiprocessorCount = 0;
/// Scalars come back through pinned memory, which saves the driver a copy of its own.
void *mailbox = nullptr;
constexpr std::size_t mailboxBytes = 4096;

const char *explain(cudaError_t error) {
  if (error == cudaErrorInsufficientDriver || error == cudaErrorStubLibrary)
    return "the NVIDIA driver is missing, or older than this program's CUDA runtime";
  return cudaGetErrorString(error);
}

} // namespace

const char *start() {
  int cards = 0;
  cudaError_t error = cudaGetDeviceCount(&cards);
  if (error == cudaSuccess) error = cudaStreamCreateWithFlags(&theStream, cudaStreamNonBlocking);
  if (error != cudaSuccess) return explain(error);
  int card = 0;
  LOOPLIFT_CUDA(cudaGetDevice(&card));
  LOOPLIFT_CUDA(cudaDeviceGetAttribute(&multiprocessorCount, cudaDevAttrMultiProcessorCount, card));
  LOOPLIFT_CUDA(cudaMallocHost(&mailbox, mailboxBytes));
  return nullptr;
}

void *allocate(std::size_t bytes) {
  void *memory = nullptr;
  const cudaError_t error = cudaMalloc(&memory, bytes);
  if (error == cudaErrorMemoryAllocation) {
    // Clears the error, which the next launch would otherwise report.
    static_cast<void>(cudaGetLastError());
    return nullptr;
  }
  checkCuda(error, "cudaMalloc");
  return memory;
}

void release(void *memory) {
  wait();
  LOOPLIFT_CUDA(cudaFree(memory));
}

// One stream orders a buffer's old use before its new one.
void recycle(void * /*memory*/, std::size_t /*bytes*/) {}

void upload(void *device, const void *host, std::size_t bytes) {
  if (bytes < staging::smallestCopy) {
    // A copy from pageable memory has left the host buffer when the call returns.
    LOOPLIFT_CUDA(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, theStream));
    return;
  }
  wait();
  staging::upload(static_cast<char *>(device), static_cast<const char *>(host), bytes);
}

void download(void *host, const void *device, std::size_t bytes) {
  if (bytes >= staging::smallestCopy) {
    wait();
    staging::download(static_cast<char *>(host), static_cast<const char *>(device), bytes);
    return;
  }
  void *target = bytes <= mailboxBytes ? mailbox : host;
  LOOPLIFT_CUDA(cudaMemcpyAsync(target, device, bytes, cudaMemcpyDeviceToHost, theStream));
  wait();
  if (target != host) std::memcpy(host, target, bytes);
}

void wait() { LOOPLIFT_CUDA(cudaStreamSynchronize(theStream)); }

void checkLaunch(const char *kernel) {
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess && settings().debug) error = cudaStreamSynchronize(theStream);
  if (error == cudaErrorNoKernelImageForDevice)
    fail("%s has no code for this GPU; build with --looplift-arch for it", kernel);
  checkCuda(error, kernel);
}

void *stream() { return theStream; }

int multiprocessors() { return multiprocessorCount; }

} // namespace looplift::device
