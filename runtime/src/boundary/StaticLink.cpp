// Where the allocator is linked into the program, the linker's --wrap sends its calls here.
// looplift-wrap-static.rsp lists them. They are weak, so that a program can wrap the same names
// itself.
#include "boundary/Install.h"
#include "boundary/allocator/Allocator.h"

namespace {

using namespace looplift::boundary;
using std::size_t;

void *record(void *block, size_t bytes) {
  return allocatorIsInProgram() ? recordBlock(block, bytes) : block;
}

void *forget(void *block) {
  if (allocatorIsInProgram()) forgetBlock(block);
  return block;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses)
#define WRAP(Result, name, ...)                                                                    \
  extern "C" [[gnu::weak]] Result __real_##name(__VA_ARGS__);                                      \
  extern "C" [[gnu::weak, gnu::visibility("hidden")]] Result __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t bytes) { return record(__real_malloc(bytes), bytes); }
WRAP(void *, calloc, size_t count, size_t each) {
  return record(__real_calloc(count, each), count * each);
}
WRAP(void *, realloc, void *block, size_t bytes) {
  return record(__real_realloc(forget(block), bytes), bytes);
}
WRAP(void *, aligned_alloc, size_t alignment, size_t bytes) {
  return record(__real_aligned_alloc(alignment, bytes), bytes);
}
WRAP(void *, memalign, size_t alignment, size_t bytes) {
  return record(__real_memalign(alignment, bytes), bytes);
}
WRAP(int, posix_memalign, void **block, size_t alignment, size_t bytes) {
  const int error = __real_posix_memalign(block, alignment, bytes);
  if (error == 0) record(*block, bytes);
  return error;
}
WRAP(void, free, void *block) { __real_free(forget(block)); }
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)
