// What translated files tell the runtime before their loops run: that they exist, and their arrays.
#include "boundary/Install.h"
#include "Settings.h"
#include "looplift/host.h"
#include "looplift/region.hpp"
#include "memory/Allocations.h"
#include "memory/StackArrays.h"

int looplift_offloads = 0;
int looplift_verifies = 0;

using namespace looplift;

void looplift::install() {
  looplift_offloads = settings().offload != Offload::Never ? 1 : 0;
  looplift_verifies = settings().verify ? 1 : 0;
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

// The linker prints the text of such a section for each object that wants its symbol.
#define LOOPLIFT_OF_ANOTHER_VERSION(symbol)                                                        \
  asm(".pushsection .gnu.warning." #symbol "\n"                                                    \
      ".string \"another version of looplift built this object; translate its source again\"\n"    \
      ".popsection")
LOOPLIFT_OF_ANOTHER_VERSION(looplift_enabled);
LOOPLIFT_OF_ANOTHER_VERSION(looplift_active);
LOOPLIFT_OF_ANOTHER_VERSION(_ZN8looplift6enableEv);
