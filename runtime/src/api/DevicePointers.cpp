// `deviceptr` and `is_device_ptr`: a card's allocation is adopted while any clause names it.
#include "boundary/libc/Process.h"
#include "device/Device.h"
#include "looplift/host.h"
#include "looplift/runtime.h"
#include "memory/mirrors/Lock.h"
#include "trace/Settings.h"

using namespace looplift;

// The result is the start of the allocation, or null if there is nothing to end.
void *looplift_begin_device_pointer(looplift_address pointer) {
  const Address address = addressOf(pointer);
  if (address == 0 || settings().offload == Offload::Never) return nullptr;
  const LockedMirrors mirrors;
  Mirror *mirror = mirrors->find(address);
  if (mirror && mirror->adopted) {
    // With no clauses, the program has adopted it itself.
    if (mirror->clauses == 0) return nullptr;
  } else {
    const Interval memory = device::allocationAround(address);
    if (memory.empty() || boundary::readyDevice(*mirrors)) return nullptr;
    looplift_adopt(pointerTo(memory.first), memory.size());
    mirror = mirrors->find(address);
  }
  ++mirror->clauses;
  return pointerTo(mirror->host.first);
}

void looplift_end_device_pointer(void *const *begun) {
  if (!*begun) return;
  const LockedMirrors mirrors;
  if (--mirrors->find(addressOf(*begun))->clauses == 0) looplift_disown(*begun);
}
