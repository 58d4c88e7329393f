// looplift/runtime.hpp, as far as it needs no kernels of the user's.
#include "Bodies.h"
#include "Harness.h"
#include "device/Device.h"
#include "looplift/host.h"
#include "looplift/runtime.hpp"
#include "region/Interop.h"

#include <atomic>

using namespace looplift;
using namespace looplift::test;

TEST(Interface, lendsAMirrorThatCanBeUsedInPlace) {
  std::vector<long> array(1000);
  add(array.data(), array.data(), 1, 0, 1000);
  takeCounts();
  {
    const Borrowed borrowed(&array[500], 500);
    CHECK(borrowed.get() != &array[500]);
    // The page that it shares with other elements stays on the host meanwhile.
    CHECK(takeCounts().bytesToHost == 4096);
    const Adopted adopted(borrowed.get(), 4000);
    CHECK(tryAdd(borrowed.get(), borrowed.get(), 2, 0, 500, {1, 1, false, true}));
  }
  const Counts counts = takeCounts();
  CHECK(counts.kernels == 1 && counts.bytesToDevice == 4000 && counts.bytesToHost == 0);
  CHECK(array[499] == 1 && array[500] == 3 && array[999] == 3);
}

TEST(Interface, keepsWhatIsBorrowedApartFromItsNeighbours) {
  std::vector<long> array(1000);
  {
    const Borrowed borrowed(&array[500], 500);
    const Adopted adopted(borrowed.get(), 4000);
    CHECK(tryAdd(borrowed.get(), borrowed.get(), 2, 0, 500));
    array[499] = 7;
    CHECK(tryAdd(array.data(), array.data(), 1, 0, 500));
  }
  CHECK(array[0] == 1 && array[499] == 8 && array[500] == 2 && array[999] == 2);
}

TEST(Child, borrowsWhenMemoryIsShort) {
  std::vector<long> lent(1000);
  std::vector<long> other(1000);
  {
    const Borrowed<const long> borrowed(lent.data(), 1000);
    CHECK(!tryAdd(other.data(), other.data(), 1, 0, 1000));
  }
  CHECK(tryAdd(other.data(), other.data(), 1, 0, 1000));
}

TEST(Interface, neverEvictsWhatIsBorrowed) {
  CHECK(runProcess("Child.borrowsWhenMemoryIsShort", {"LOOPLIFT_MEMORY_LIMIT=10000"}).status == 0);
}

TEST(Child, overlapsAdoptedMemory) {
  std::vector<long> array(1000);
  const Borrowed borrowed(array.data(), 1000);
  const Adopted adopted(borrowed.get(), 8000);
  tryAdd(borrowed.get() + 1, borrowed.get(), 1, 0, 999);
}

TEST(Interface, neverLeavesAdoptedMemoryToTheHost) {
  const Outcome outcome = runProcess("Child.overlapsAdoptedMemory", {});
  CHECK(outcome.status == 1 && outcome.says(".c:12: error: the loop uses adopted device memory"));
}

TEST(Interface, callsBackBeforeALaterEvent) {
  std::vector<long> array(1000);
  add(array.data(), array.data(), 1, 0, 1000);
  std::atomic<int> calls = 0;
  looplift_add_callback([](void *count) { ++*static_cast<std::atomic<int> *>(count); }, &calls);
  const Event event;
  event.wait();
  CHECK(event.reached() && calls == 1);
}

TEST(Interface, usesADevicePointerInPlaceUntilItsLastClauseEnds) {
  std::vector<long> array(1000, 5);
  {
    const Borrowed borrowed(array.data(), 1000);
    long *const device = borrowed.get();
    void *const outer = looplift_begin_device_pointer(device + 10);
    void *const inner = looplift_begin_device_pointer(device);
    looplift_end_device_pointer(&outer);
    takeCounts();
    CHECK(tryAdd(device, device, 2, 0, 1000) && takeCounts().bytesToDevice == 0);
    {
      Region region(site);
      CHECK(region.load<long>(device + 999) == 7 && region.start({1}));
      region.store(region.assigns<long>(device, 0), 9L);
    }
    looplift_end_device_pointer(&inner);
    CHECK(!hasAdoptedMemory());
  }
  CHECK(array[0] == 9 && array[999] == 7);
}

TEST(Child, namesHostMemoryAsTheDevices) {
  std::vector<long> array(1000);
  void *const pointer = looplift_begin_device_pointer(array.data());
  void *const use = looplift_begin_use_device(array.data());
  CHECK(!hasAdoptedMemory() && !looplift_is_active() && !device::driverIsLoaded());
  add(array.data(), array.data(), 1, 0, 1000);
  looplift_end_use_device(&use);
  looplift_end_device_pointer(&pointer);
  CHECK(array[999] == 1);
}

TEST(Interface, startsNothingForAHostPointer) {
  CHECK(runProcess("Child.namesHostMemoryAsTheDevices", {}).status == 0);
}
