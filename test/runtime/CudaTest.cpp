// What only a real card shows.
#include "Harness.h"
#include "looplift/kernels.hpp"

namespace looplift::test {
namespace {

struct Trap {
  static constexpr const char *name = "trap";
  __device__ void operator()() const { __trap(); }
};

} // namespace

TEST(Child, traps) {
  Region region(site);
  CHECK(region.start({1}));
  serial(region, Trap{});
}

TEST(Cuda, namesTheKernelThatFailed) {
  for (const char *debug : {"LOOPLIFT_DEBUG=0", "LOOPLIFT_DEBUG=1"}) {
    const Outcome outcome = runProcess("Child.traps", {debug});
    CHECK(outcome.status == 1 && outcome.says("cudaErrorLaunchFailure") &&
          outcome.says("the last kernel was trap at test.c:7"));
  }
}

TEST(Cuda, copesWithNoCard) {
  const Outcome forced = runProcess("Child.addsTwice", {"CUDA_VISIBLE_DEVICES="});
  CHECK(forced.status == 1 && forced.says("LOOPLIFT_OFFLOAD is always, but no CUDA"));
  CHECK(runProcess("Child.addsTwice", {"CUDA_VISIBLE_DEVICES=", "LOOPLIFT_OFFLOAD=auto"}).status ==
        0);
}

TEST(Cuda, sharesCardsAmongRanks) {
  int cards = 0;
  CHECK(cudaGetDeviceCount(&cards) == cudaSuccess);
  const Outcome outcome =
      runProcess("Child.addsTwice", {"OMPI_COMM_WORLD_LOCAL_RANK=5", "LOOPLIFT_DEBUG=1"});
  CHECK(outcome.status == 0 && outcome.says(("use GPU " + std::to_string(5 % cards)).c_str()));
}

} // namespace looplift::test
