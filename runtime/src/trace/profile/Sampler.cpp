#include "trace/profile/Sampler.h"

#include "support/KeepErrno.h"
#include "support/KernelCall.h"
#include "support/Threads.h"

#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <span>

namespace looplift::profile::sampler {
namespace {

struct Sample {
  CallStack stack;
  double seconds = 0;
};

/// A hash table, since the handler cannot allocate.
std::span<Sample> samples;
std::atomic<HostSeconds> readHostSeconds = nullptr;
timer_t timer;
/// In nanoseconds, and the signals since it was set.
long interval = 0;
int signals = 0;
double hostSecondsBefore = 0;
double cpuSecondsBefore = 0;

double cpuSeconds() {
  timespec time{};
  kernelCall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void add(const CallStack &stack, double seconds) {
  constexpr std::size_t mostProbes = 32;
  std::size_t hash = 0;
  for (const Address frame : stack.frames) hash = hash * 31 + frame;
  for (std::size_t probe = 0; probe < mostProbes; ++probe)
    if (Sample &sample = samples[(hash + probe) % samples.size()];
        sample.seconds == 0 || sample.stack == stack) {
      sample = {stack, sample.seconds + seconds};
      return;
    }
}

void setInterval(long nanoseconds) {
  const timespec each{0, interval = nanoseconds};
  const itimerspec period{each, each};
  timer_settime(timer, 0, &period, nullptr);
}

/// A signal can hold the thread up for a long time, and a long run needs few in each second.
void slowDownInTime(int missedSignals) {
  constexpr int signalsAtEachRate = 64;
  constexpr long longestInterval = 64'000'000;
  signals += 1 + missedSignals;
  if (signals < signalsAtEachRate || interval >= longestInterval) return;
  signals = 0;
  setInterval(2 * interval);
}

void takeSample(int /*signal*/, siginfo_t *info, [[maybe_unused]] void *context) {
  const HostSeconds read = readHostSeconds;
  if (!read) return;
  const KeepErrno keep;
  slowDownInTime(info->si_overrun);
  if (InRuntime::inside()) return;
  const InRuntime inRuntime;
  const double host = read();
  if (host < 0) return;
  const double cpu = cpuSeconds();
  // Time that the thread has slept is not this code's.
  const double seconds = std::min(host - std::exchange(hostSecondsBefore, host),
                                  cpu - std::exchange(cpuSecondsBefore, cpu));
#ifdef __x86_64__
  const void *code = pointerTo(static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_RIP]);
#else
  const void *code = nullptr;
#endif
  if (seconds > 0) add(CallStack::here(code), seconds);
}

void endSampling() {
  if (readHostSeconds.exchange(nullptr)) timer_delete(timer);
}

} // namespace

bool isOn() { return readHostSeconds != nullptr; }

void noteAction(const struct sigaction &action) {
  if (action.sa_sigaction != takeSample) endSampling();
}

void start(HostSeconds hostSeconds) {
  constexpr std::size_t mostStacks = 16381;
  constexpr long firstInterval = 1'000'000;
  const InRuntime inRuntime;
  samples = {new Sample[mostStacks], mostStacks};
  cpuSecondsBefore = cpuSeconds();
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signalNumber;
  event._sigev_un._tid = gettid();
  struct sigaction action{};
  action.sa_sigaction = takeSample;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&action.sa_mask);
  sigdelset(&action.sa_mask, SIGSEGV);
  // A clock of CPU time stands still while the thread sleeps, so it interrupts no system call.
  if (sigaction(event.sigev_signo, &action, nullptr) != 0 ||
      timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
    return;
  readHostSeconds = hostSeconds;
  setInterval(firstInterval);
}

void stop(const std::function<void(const CallStack &, double)> &visit) {
  endSampling();
  for (const Sample &sample : samples)
    if (sample.seconds > 0) visit(sample.stack, sample.seconds);
}

} // namespace looplift::profile::sampler
