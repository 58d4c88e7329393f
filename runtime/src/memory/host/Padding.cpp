#include "memory/host/Padding.h"

#include "support/Interval.h"

namespace looplift::padding {
namespace {

constexpr unsigned char fullCredit = 64;
/// For all live small blocks together.
constexpr long mostWaste = 16 << 20;
std::atomic<long> waste = 0;
std::atomic<bool> started = false;

/// The rest of its last page, and on average half a page before it.
long wasteOf(std::size_t bytes) {
  return static_cast<long>(roundUp(bytes, pageBytes) - bytes + pageBytes / 2);
}

/// Threads may lose a count to one another, which does no harm.
void debit(std::size_t bytes) {
  if (const unsigned char left = creditOf(bytes); left > 0) creditOf(bytes) = left - 1;
}

} // namespace

void start() {
  started = true;
  for (auto *credit = &creditOf(smallestPadded); credit != credits.end(); ++credit)
    credit->store(fullCredit, std::memory_order_relaxed);
}

void stop() {
  started = false;
  for (auto &credit : credits) credit.store(0, std::memory_order_relaxed);
}

bool grant(std::size_t bytes) {
  if (!mayPad(bytes)) return false;
  if (bytes >= largeBytes) return true;
  if (waste > mostWaste) return false;
  debit(bytes);
  waste += wasteOf(bytes);
  return true;
}

void freed(std::size_t bytes) {
  if (bytes >= largeBytes)
    debit(bytes);
  else
    waste -= wasteOf(bytes);
}

void usedByLoop(std::size_t bytes) {
  if (started && bytes >= smallestPadded) creditOf(bytes) = fullCredit;
}

} // namespace looplift::padding
