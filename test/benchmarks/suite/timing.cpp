#include "timing.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>

namespace {

constexpr int mostBatches = 5;
/// In ms: the least length of a batch, and the time after which no further batch starts.
constexpr double batchLength = 3, patience = 60;

double now() {
  memory::finish();
  const auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(time).count();
}

void blank(const Job &job, void *array) {
  call({Loop::Blank, job.isFloat, 1, job.outputs() + margin, nullptr, nullptr, array, nullptr});
}

/// Returns the time of one call. Blanking keeps an earlier batch's result from passing the check.
double timeBatch(const Job &job, long calls, unsigned limit, Timing &timing) {
  blank(job, job.c);
  const double start = now();
  alarm(limit);
  for (long i = 0; i < calls; i++) timing.scalars = call(job);
  const double time = now() - start;
  alarm(0);
  timing.calls += calls;
  return time / calls;
}

} // namespace

Timing measure(const Job &job, Limits limits) {
  const unsigned limit = limits.seconds;
  Timing timing;
  if (job.loop == Loop::Jacobi) blank(job, job.work);
  // The first call loads the code, and lets looplift upload the inputs.
  timing.milliseconds = timeBatch(job, 1, limit, timing);
  if (limits.slow && timing.milliseconds > 2 * patience) return timing;
  double times[mostBatches] = {timeBatch(job, 1, limit, timing)};
  const long calls = 1 + static_cast<long>(batchLength / std::max(times[0], 0.01));
  int batches = calls == 1 ? 1 : 0;
  for (double spent = times[0]; batches < mostBatches && spent < patience; batches++) {
    times[batches] = timeBatch(job, calls, limit, timing);
    spent += times[batches] * calls;
  }
  std::sort(times, times + batches);
  timing.milliseconds = (times[(batches - 1) / 2] + times[batches / 2]) / 2;
  return timing;
}
