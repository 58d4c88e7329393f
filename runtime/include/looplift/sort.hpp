// Sorts numbers in place. CUB is slow to compile, so only a file that sorts includes this.
#pragma once

#include "looplift/detail/temporary_buffer.hpp"
#include "looplift/kernels.hpp"

#include <cmath>

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#else
#include <algorithm>
#endif

namespace looplift {
namespace detail {

#ifdef __CUDACC__

/// False if there is no room. It is stable, and takes +0 and -0 for equal.
template <bool Descends, class Key>
bool radixSort(Region &region, const char *name, Key *keys, Key *spare, long count) {
  cub::DoubleBuffer<Key> buffers(keys, spare);
  std::size_t bytes = 0;
  const auto stream = [&] { return static_cast<cudaStream_t>(region.stream()); };
  const auto run = [&](void *storage) {
    constexpr int bits = 8 * sizeof(Key);
    if constexpr (Descends)
      return cub::DeviceRadixSort::SortKeysDescending(storage, bytes, buffers, count, 0, bits,
                                                      stream());
    else
      return cub::DeviceRadixSort::SortKeys(storage, bytes, buffers, count, 0, bits, stream());
  };
  if (run(nullptr) != cudaSuccess) return false;
  const TemporaryBuffer storage(region, bytes);
  if (!storage.memory) return false;
  region.launching(name);
  cudaError_t status = run(storage.memory);
  if (status == cudaSuccess && buffers.Current() != keys)
    status = cudaMemcpyAsync(keys, buffers.Current(), count * sizeof(Key), cudaMemcpyDeviceToDevice,
                             stream());
  region.launched(status);
  return true;
}

#else

template <bool Descends, class Key>
bool radixSort(Region &region, const char *name, Key *keys, Key * /*spare*/, long count) {
  const Kernel kernel(region, name);
  kernel.confine(&keys);
  std::stable_sort(keys, keys + count, [](Key a, Key b) { return Descends ? b < a : a < b; });
  return true;
}

#endif

} // namespace detail

/// A launcher's whole work. `traits` are those of Cost.
template <bool Descends, class Key>
int sortNumbers(Site &site, const char *kernel, const char *array, Key *keys, long count,
                unsigned traits) {
  if (count < 2) return 1;
  // Half of the host's comparisons are mispredicted. CUB makes a pass and a launch for each byte.
  constexpr double workOfComparison = 16;
  constexpr double secondsForByte = 1e-12;
  const Cost cost{workOfComparison * count * std::log2(count), sizeof(Key) + 2.0, false,
                  traits | Cost::Algorithm, secondsForByte * count * sizeof(Key) * sizeof(Key)};
  Region region(site);
  if (region.skips(cost)) return 0;
  Key *spare = nullptr;
  region.uses(keys, array, Reads | Writes | Fills, {{1, 0, count}});
  region.scratch(spare, count);
  if (!region.start(cost)) return 0;
  if (!detail::radixSort<Descends>(region, kernel, keys, spare, count)) return region.abandon();
  return region.finish();
}

} // namespace looplift
