#include "CudaCheck.h"
#include "CudaLaunches.h"
#include "CudaStaging.h"
#include "CudaStream.h"
#include "Device.h"
#include "Report.h"
#include "Settings.h"
#include "support/LoadedObjects.h"

#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <cstring>

namespace looplift::device {
namespace {

int card = 0;
cudaStream_t theStream = nullptr;
int multiprocessorCount = 0;
/// Scalars come back through pinned memory, which saves the driver a copy of its own.
void *mailbox = nullptr;
constexpr std::size_t mailboxBytes = 4096;
Staging *staging = nullptr;
/// Smaller copies do not pay for the threads.
constexpr std::size_t smallestStagedCopy = 1 << 20;

/// CUDA's runtime shuts down among the program's destructors, but its driver goes on.
struct LateDownloads {
  CUcontext context = nullptr;
  decltype(&cuCtxSetCurrent) setContext = nullptr;
  decltype(&cuMemcpyDtoH) copy = nullptr;
} late;

template <class Function> Function *driverFunction(const char *name) {
  void *function = nullptr;
  LOOPLIFT_CUDA(
      cudaGetDriverEntryPointByVersion(name, &function, CUDART_VERSION, cudaEnableLegacyStream));
  return reinterpret_cast<Function *>(function);
}

void downloadLate(void *host, const void *device, std::size_t bytes) {
  CUresult error = late.setContext(late.context);
  if (error == CUDA_SUCCESS) error = late.copy(host, reinterpret_cast<CUdeviceptr>(device), bytes);
  // The driver and the runtime number their errors alike.
  checkCuda(static_cast<cudaError_t>(error), "a copy during the program's exit");
}

const char *explain(cudaError_t error) {
  if (error == cudaErrorInsufficientDriver || error == cudaErrorStubLibrary)
    return "the NVIDIA driver is missing, or older than this program's CUDA runtime";
  return cudaGetErrorString(error);
}

/// CUDA keeps the choice of card for each thread.
void attachThread() {
  static thread_local bool attached = false;
  if (!attached) LOOPLIFT_CUDA(cudaSetDevice(card));
  attached = true;
}

} // namespace

const char *start() {
  if (isLinkedStatically()) return "a statically linked program cannot load the NVIDIA driver";
  int cards = 0;
  cudaError_t error = cudaGetDeviceCount(&cards);
  if (error == cudaSuccess) error = cudaGetDevice(&card);
  // A program that has chosen another card than the first keeps its choice.
  if (error == cudaSuccess && card == 0) card = static_cast<int>(settings().localRank % cards);
  if (error == cudaSuccess) error = cudaSetDevice(card);
  if (error == cudaSuccess) error = cudaStreamCreateWithFlags(&theStream, cudaStreamNonBlocking);
  if (error != cudaSuccess) return explain(error);
  trace("use GPU %d of %d", card, cards);
  LOOPLIFT_CUDA(cudaDeviceGetAttribute(&multiprocessorCount, cudaDevAttrMultiProcessorCount, card));
  LOOPLIFT_CUDA(cudaMallocHost(&mailbox, mailboxBytes));
  staging = new Staging(theStream);
  return nullptr;
}

bool startsOnAnyThread() {
  if (isLinkedStatically()) return false;
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver) dlclose(driver);
  return !driver;
}

void prepareForExit() {
  attachThread();
  if (driverFunction<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(
          &late.context, card) != CUDA_SUCCESS)
    failOnDevice("cuDevicePrimaryCtxRetain", "CUDA has shut down");
  late.setContext = driverFunction<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  late.copy = driverFunction<decltype(cuMemcpyDtoH)>("cuMemcpyDtoH");
}

const char *checkMemory(const void *memory) {
  attachThread();
  cudaPointerAttributes found{};
  LOOPLIFT_CUDA(cudaPointerGetAttributes(&found, memory));
  if (found.type == cudaMemoryTypeDevice && found.device != card)
    return "is memory of another card than the one that looplift uses";
  return found.devicePointer == memory ? nullptr : "is not memory that the device can reach";
}

void *allocate(std::size_t bytes) {
  attachThread();
  void *memory = nullptr;
  const cudaError_t error = cudaMalloc(&memory, bytes);
  if (error == cudaErrorMemoryAllocation) {
    // Clears the error, which the program's own CUDA calls would otherwise find.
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
  flush();
  if (bytes >= smallestStagedCopy) {
    staging->upload(static_cast<char *>(device), static_cast<const char *>(host), bytes);
    return;
  }
  // A copy from pageable memory has left the host buffer when the call returns.
  LOOPLIFT_CUDA(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, theStream));
}

void download(void *host, const void *device, std::size_t bytes) {
  if (late.copy) return downloadLate(host, device, bytes);
  flush();
  if (bytes >= smallestStagedCopy) {
    staging->download(static_cast<char *>(host), static_cast<const char *>(device), bytes);
    return;
  }
  void *target = bytes <= mailboxBytes ? mailbox : host;
  LOOPLIFT_CUDA(cudaMemcpyAsync(target, device, bytes, cudaMemcpyDeviceToHost, theStream));
  wait();
  if (target != host) std::memcpy(host, target, bytes);
}

void upload(void *device, const void *host, Rows rows) {
  if (rows.count == 1) return upload(device, host, rows.bytes);
  flush();
  LOOPLIFT_CUDA(cudaMemcpy2DAsync(device, rows.pitch, host, rows.bytes, rows.bytes, rows.count,
                                  cudaMemcpyHostToDevice, theStream));
}

void download(void *host, const void *device, Rows rows) {
  if (rows.count == 1) return download(host, device, rows.bytes);
  flush();
  LOOPLIFT_CUDA(cudaMemcpy2DAsync(host, rows.bytes, device, rows.pitch, rows.bytes, rows.count,
                                  cudaMemcpyDeviceToHost, theStream));
  wait();
}

void fill(void *device, char byte, std::size_t bytes) {
  flush();
  LOOPLIFT_CUDA(cudaMemsetAsync(device, static_cast<unsigned char>(byte), bytes, theStream));
}

void copy(void *to, const void *from, std::size_t bytes) {
  flush();
  LOOPLIFT_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, theStream));
}

void flush() {
  attachThread();
  launches::flush();
}

void wait() {
  if (late.copy) return;
  flush();
  LOOPLIFT_CUDA(cudaStreamSynchronize(theStream));
}

void checkLaunch(int status) { checkCuda(static_cast<cudaError_t>(status), "a launch"); }

void *stream() {
  flush();
  return theStream;
}

int multiprocessors() {
  attachThread();
  return multiprocessorCount;
}

void beginRange(const char *name) { nvtxRangePushA(name); }
void endRange() { nvtxRangePop(); }

} // namespace looplift::device

cudaStream_t looplift::ownStream() {
  device::attachThread();
  return device::theStream;
}
