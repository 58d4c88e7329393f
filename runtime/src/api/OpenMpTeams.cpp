// What launches ask about the OpenMP team around them.
#include "looplift/host.h"
#include "memory/host/Pages.h"
#include "memory/host/ThreadState.h"
#include "support/Interval.h"
#include "trace/Counters.h"
#include "trace/Report.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <string_view>

// Weak, since a program with no team need not link OpenMP.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] int omp_get_num_threads();
extern "C" [[gnu::weak]] int omp_get_thread_num();
extern "C" [[gnu::weak]] int omp_get_num_teams();
extern "C" [[gnu::weak]] int omp_get_max_threads();
extern "C" [[gnu::weak]] int omp_get_thread_limit();
extern "C" [[gnu::weak]] int omp_get_level();
extern "C" [[gnu::weak]] int omp_get_dynamic();
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void *__libc_stack_end;
// NOLINTEND(readability-identifier-naming)

namespace {

int orHost(bool holds, const char *reason) {
  if (holds) return 1;
  looplift::trace("a loop runs on the host: %s", reason);
  ++looplift::counters.hostFallbacks;
  return 0;
}

enum Hash { ByPointer, ByPointee, ByThread };

void mix(unsigned long &hash, unsigned long word) {
  // The finaliser of SplitMix64.
  word += hash + 0x9e3779b97f4a7c15;
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  hash = word ^ word >> 31;
}

/// The calling thread's, or the main thread's: that one cannot tell its own copies from what it
/// shares.
bool isOnStack(looplift::Interval range) {
  constexpr looplift::Address usualBytes = 8 << 20;
  const looplift::Address top = looplift::addressOf(__libc_stack_end);
  return (looplift::Interval{top - usualBytes, top}.contains(range) ||
          looplift::ThreadState::own().ownStack().contains(range)) &&
         !looplift::pages::mayFault(range, looplift::HostAccess::Read);
}

unsigned long hashOf(looplift_address first, long bytes) {
  return std::hash<std::string_view>()(
      {looplift::pointerTo(looplift::addressOf(first)), static_cast<std::size_t>(bytes)});
}

} // namespace

int looplift_has_team() { return omp_get_num_threads && omp_get_num_threads() > 1 ? 1 : 0; }

int looplift_team_size() { return omp_get_num_threads ? omp_get_num_threads() : 1; }

int looplift_has_fixed_team() {
  return orHost(omp_get_level && omp_get_level() == 0 && omp_get_dynamic() == 0,
                "it tells threads apart, and only OpenMP knows how many it gets");
}

int looplift_threads_for(long count, long limit) {
  return static_cast<int>(std::min<long>({count > 0 ? count : omp_get_max_threads(),
                                          limit > 0 ? limit : INT_MAX, omp_get_thread_limit()}));
}

int looplift_is_primary_thread() {
  return !omp_get_thread_num || omp_get_thread_num() == 0 ? 1 : 0;
}

int looplift_is_only_team() {
  return orHost(!omp_get_num_teams || omp_get_num_teams() == 1, "several teams share it");
}

int looplift_has_threads(int several) {
  return orHost(several != 0, "it has one thread or its threads' variables differ, and analysis "
                              "cannot show it to be parallel");
}

void looplift_mix(unsigned long *hashes, int varies, unsigned long word) {
  if (varies != 0) return mix(hashes[ByThread], word);
  mix(hashes[ByPointer], word);
  mix(hashes[ByPointee], word);
}

void looplift_mix_real(unsigned long *hashes, int varies, double value) {
  looplift_mix(hashes, varies, std::bit_cast<unsigned long>(value));
}

void looplift_mix_bytes(unsigned long *hashes, int varies, looplift_address first, long bytes) {
  looplift_mix(hashes, varies, hashOf(first, bytes));
}

void looplift_mix_pointee(unsigned long *hashes, int varies, looplift_address first, long bytes) {
  const looplift::Address address = looplift::addressOf(first);
  if (varies != 0 || !isOnStack(looplift::Interval::at(address, bytes)))
    return looplift_mix(hashes, varies, address);
  mix(hashes[ByPointer], address);
  mix(hashes[ByPointee], hashOf(first, bytes));
}
