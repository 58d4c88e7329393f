// Loops in headers launch from each file that includes them, however often it does so.
// expect: device
// min-kernels: 4
// max-bytes-moved: 170000
#include "detail/scale.h"
#include "field.h"
#include <cstdio>

int main() {
  Field field(20000);
  field.shift(2);
  scale(field, 3);
  refine(field);
  std::printf("%ld %d\n", field.total(), Field::line());
}
