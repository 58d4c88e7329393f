#include "stage.h"
#include <cstdio>

struct Printer : Stage {
  void run(int *v, int n) override { std::printf("printer %d\n", v[n - 1]); }
};

std::unique_ptr<Stage> makeForeignPrinter() { return std::make_unique<Printer>(); }

ForeignLog::~ForeignLog() { std::printf("log %d\n", watched_[77]); }
