#include "stage.h"

namespace {
class Mixer : public Stage {
public:
  explicit Mixer(int factor) : factor_(factor) {}

private:
  void run(int *v, int n) override {
#pragma omp parallel for
    for (int i = 0; i < n; i++) v[i] = (v[i] * factor_ + i) % 1009;
  }
  int factor_;
};
} // namespace

std::unique_ptr<Stage> makeMixer(int factor) { return std::make_unique<Mixer>(factor); }
