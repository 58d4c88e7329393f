// nvcc builds this for the same cards as the kernels of the library.
#include "device/cuda/CudaSmallCopies.h"

#include "device/cuda/CudaLaunches.h"
#include "looplift/detail/cuda/launch.cuh"

#include <cstring>

namespace looplift::smallcopies {
namespace {

constexpr int threads = 256;
constexpr std::size_t mostOnDevice = 1 << 20;
constexpr std::size_t mostUploaded = 4 << 10;
constexpr std::size_t mostPosted = 4 << 10;

/// The arguments of a kernel carry it.
template <std::size_t Size> struct Parcel {
  char bytes[Size];
};

__device__ std::size_t threadNumber() { return blockIdx.x * threads + threadIdx.x; }

__global__ void fillKernel(char *to, std::size_t bytes, int byte) {
  detail::awaitEarlierKernels();
  for (std::size_t at = threadNumber(); at < bytes; at += gridDim.x * threads)
    to[at] = static_cast<char>(byte);
}

__global__ void copyKernel(char *to, const char *from, std::size_t bytes) {
  detail::awaitEarlierKernels();
  for (std::size_t at = threadNumber(); at < bytes; at += gridDim.x * threads) to[at] = from[at];
}

template <std::size_t Size>
__global__ void uploadKernel(char *to, std::size_t bytes,
                             const __grid_constant__ Parcel<Size> parcel) {
  detail::awaitEarlierKernels();
  if (threadNumber() < bytes) to[threadNumber()] = parcel.bytes[threadNumber()];
}

template <class Word>
__global__ void postKernel(Word *to, const Word *from, std::size_t count, volatile unsigned *flag,
                           unsigned ticket) {
  detail::awaitEarlierKernels();
  for (std::size_t at = threadIdx.x; at < count; at += blockDim.x) to[at] = from[at];
  __threadfence_system();
  __syncthreads();
  if (threadIdx.x == 0) *flag = ticket;
}

template <auto Kernel, class... Arguments>
bool add(detail::LaunchShape shape, Arguments... arguments) {
  static const detail::KernelHandle handle = [] {
    const detail::KernelHandle found = detail::findKernel<Kernel>();
    const bool hasCode =
        detail::attributesOf<Kernel>().ptxVersion != 0 && found.status == cudaSuccess;
    if (!hasCode) static_cast<void>(cudaGetLastError());
    return hasCode ? found : detail::KernelHandle{};
  }();
  if (!handle.kernel) return false;
  void *addresses[] = {&arguments...};
  static constexpr unsigned sizes[] = {sizeof(Arguments)...};
  launches::add({handle, shape, sizeof...(Arguments), addresses, sizes}, 0);
  return true;
}

detail::LaunchShape shapeFor(std::size_t bytes, std::size_t inThread) {
  return detail::inOneRow(static_cast<long>(bytes / (inThread * threads) + 1), threads);
}

template <std::size_t Size> bool uploadParcel(char *device, const char *host, std::size_t bytes) {
  Parcel<Size> parcel{};
  std::memcpy(parcel.bytes, host, bytes);
  return add<uploadKernel<Size>>(shapeFor(bytes, 1), device, bytes, parcel);
}

template <class Word>
bool postWords(void *pinned, const void *device, std::size_t bytes, unsigned *flag,
               unsigned ticket) {
  const std::size_t count = bytes / sizeof(Word);
  return add<postKernel<Word>>(detail::inOneRow(1, count <= 32 ? 32 : threads),
                               static_cast<Word *>(pinned), static_cast<const Word *>(device),
                               count, flag, ticket);
}

} // namespace

bool fill(void *device, char byte, std::size_t bytes) {
  return bytes <= mostOnDevice &&
         add<fillKernel>(shapeFor(bytes, 4), static_cast<char *>(device), bytes, int{byte});
}

bool copy(void *to, const void *from, std::size_t bytes) {
  return bytes <= mostOnDevice && add<copyKernel>(shapeFor(bytes, 4), static_cast<char *>(to),
                                                  static_cast<const char *>(from), bytes);
}

bool upload(void *device, const void *host, std::size_t bytes) {
  constexpr std::size_t small = 128;
  constexpr std::size_t large = 2048;
  if (bytes > mostUploaded) return false;
  auto *to = static_cast<char *>(device);
  const auto *from = static_cast<const char *>(host);
  if (bytes <= small) return uploadParcel<small>(to, from, bytes);
  for (std::size_t done = 0; done < bytes; done += large)
    if (!uploadParcel<large>(to + done, from + done, std::min(large, bytes - done))) return false;
  return true;
}

bool post(void *pinned, const void *device, std::size_t bytes, unsigned *flag, unsigned ticket) {
  if (bytes > mostPosted) return false;
  return (reinterpret_cast<std::size_t>(device) | bytes) % sizeof(int) == 0
             ? postWords<int>(pinned, device, bytes, flag, ticket)
             : postWords<char>(pinned, device, bytes, flag, ticket);
}

} // namespace looplift::smallcopies
