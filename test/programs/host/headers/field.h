#pragma once
#include "detail/types.h" /* a comment that
                             spans two lines */

struct Field {
  explicit Field(int n) : values(n) {}
  void shift(int by) {
#pragma omp parallel for
    for (std::size_t i = 0; i < values.size(); i++) values[i] += by + i % 3;
  }
  long total() const {
    long sum = 0;
    for (const int value : values) sum += value;
    return sum;
  }
  static int line() { return __LINE__; }
  Values values;
};

void refine(Field &field);
