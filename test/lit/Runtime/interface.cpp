// Calling the runtime's own functions brings no data home.
// RUN: %cxx -I%{build}/include %s -o %t
// RUN: %offload LOOPLIFT_PROFILE=%t.trace %t 2> %t.table | FileCheck %s
// RUN: FileCheck %s --check-prefix=RAN < %t.json
// RUN: FileCheck %s --check-prefix=TABLE < %t.table
// RAN: "kernels": 3, "library_calls": 0, "bytes_to_device": 0, "bytes_to_host": 4096,
#include <looplift/runtime.hpp>

#include <cstdio>
#include <vector>

static void increase(double *values, int count) {
#pragma omp parallel for
  for (int i = 0; i < count; i++) values[i] += 1;
}

int main() {
  looplift::throwOnError();
  std::vector<double> values(1000);
#pragma omp parallel for
  for (int i = 0; i < 1000; i++) values[i] = i;
  looplift::Event().wait();
  {
    const looplift::Borrowed<double> device(values.data(), 1000);
    const looplift::Adopted adopted(device.get(), 8000);
    increase(device.get(), 1000);
  }
  increase(values.data(), 1000);
  // CHECK: 9
  // TABLE: 4096 to host {{.*}}interface.cpp:[[@LINE+1]]: values
  std::printf("%g\n", values[7]);
  try {
    looplift_borrow(values.data(), 9000, looplift_reads);
  } catch (const looplift::BrokenPrecondition &error) {
    // CHECK: caught
    std::puts("caught");
  }
}
