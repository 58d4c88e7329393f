// What translated files tell the runtime before their loops run: that they exist, and their arrays.
#include "boundary/Install.h"
#include "boundary/loading/Libgomp.h"
#include "looplift/host.h"
#include "looplift/region.hpp"
#include "memory/faults/StackArrays.h"
#include "memory/host/Allocations.h"
#include "trace/Settings.h"

int looplift_offloads = 0;
int looplift_verifies = 0;

using namespace looplift;

void looplift::install() {
  looplift_offloads = settings().offload != Offload::Never ? 1 : 0;
  looplift_verifies = settings().verify ? 1 : 0;
  looplift_confine_libgomp();
  if (looplift_offloads != 0) boundary::install();
}

void looplift_add_global(looplift_address first, unsigned long bytes, int ownPages) {
  allocations::add({Interval::at(first, bytes), Allocation::Global,
                    ownPages != 0 && addressOf(first) % pageBytes == 0});
}

long looplift_push_stack(looplift_address first, unsigned long bytes, int traits) {
  return stack::push(Interval::at(first, bytes), traits);
}

void looplift_pop_stack(long depth) { stack::pop(depth); }
