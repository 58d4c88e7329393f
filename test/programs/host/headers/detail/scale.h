#ifndef SCALE_H
#define SCALE_H
#include "../field.h"
#include "types.h"

inline void scale(Field &field, int by) {
#pragma omp parallel for
  for (std::size_t i = 0; i < field.values.size(); i++) field.values[i] *= by;
}
#endif
