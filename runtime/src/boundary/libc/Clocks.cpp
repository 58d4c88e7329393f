#include "boundary/libc/Clocks.h"

#include "memory/mirrors/Lock.h"
#include "support/Clock.h"
#include "trace/Report.h"

namespace looplift::boundary {
namespace {

template <class Result, int Variant> Result readClock(long first, long second) {
  if (deviceMayBeBusy.load(std::memory_order_relaxed) && !InRuntime::inside() && !readsOwnClock) {
    const NoThrow noThrow;
    LockedMirrors()->wait();
  }
  return original<readClock<Result, Variant>>(first, second);
}

} // namespace

Hooks clockHooks() {
  return {hook<readClock<long, 0>>("time"),
          hook<readClock<long, 1>>("clock"),
          hook<readClock<long, 2>>("clock_gettime"),
          hook<readClock<long, 3>>("gettimeofday"),
          hook<readClock<long, 4>>("timespec_get"),
          hook<readClock<long, 5>>("times"),
          hook<readClock<long, 6>>("getrusage"),
          hook<readClock<long, 7>>("_ZNSt6chrono3_V212steady_clock3nowEv"),
          hook<readClock<long, 8>>("_ZNSt6chrono3_V212system_clock3nowEv"),
          hook<readClock<long, 9>>("_ZNSt3__16chrono12steady_clock3nowEv"),
          hook<readClock<long, 10>>("_ZNSt3__16chrono12system_clock3nowEv"),
          hook<readClock<double, 0>>("omp_get_wtime"),
          hook<readClock<double, 1>>("MPI_Wtime")};
}

} // namespace looplift::boundary
