#include "trace/profile/Profile.h"

#include "support/Clock.h"
#include "support/LoadedObjects.h"
#include "support/Threads.h"
#include "trace/Counters.h"
#include "trace/profile/Sampler.h"

#include <unistd.h>

#include <tuple>

namespace looplift::profile {

using Kind = ActivityKind::Kind;

struct ThreadClock {
  /// Null for host code.
  Entry *current = nullptr;
  double since = 0;
  double hostSeconds = 0;
  Entry *hostLoop = nullptr;
  double hostLoopStart = 0;
  pid_t thread = 0;
  bool isMain = false;
};

namespace {

struct Recorder {
  Recording all;
  DeviceQueue queue{all.timeline};
  DeviceQueue::ReadTimer readTimer = nullptr;
  /// It spares each launch the building of a Row.
  std::map<std::tuple<const Site *, const char *, Kind, bool>, Entry *> ofSites;
  /// Not thread-local, since another thread may end the program after the main one has gone.
  ThreadClock main;
};

Recorder *recorder = nullptr;
thread_local ThreadClock own;
thread_local ThreadClock *borrowed = nullptr;

Entry &entryFor(Kind kind, const char *name) {
  const bool isMain = ownClock()->isMain;
  Table &table = recorder->all.table;
  if (!currentSite || currentSite->line == 0) {
    const CallStack stack = servedCaller ? *servedCaller : CallStack::here();
    return *table.try_emplace({"", stack, name, kind, isMain}).first;
  }
  Entry *&known = recorder->ofSites[{currentSite, name, kind, isMain}];
  if (!known) known = &*table.try_emplace({placeOf(*currentSite), {}, name, kind, isMain}).first;
  return *known;
}

Entry &countedEntry(Kind kind, const char *name) {
  Entry &entry = entryFor(kind, name);
  Totals &totals = entry.second;
  const unsigned long round = counters.kernels + counters.libraryCalls + 1;
  ++totals.count;
  totals.rounds += std::exchange(totals.lastRound, round) != round ? 1 : 0;
  return entry;
}

bool waitsForKernels(Kind kind) {
  return kind == Kind::Launch || kind == Kind::Wait || kind == Kind::ToHost;
}

/// Returns the entry that had the thread's time until now.
Entry *switchTo(Entry *next, double now) {
  ThreadClock &clock = *ownClock();
  const double start = std::exchange(clock.since, now);
  Entry *const last = std::exchange(clock.current, next);
  (last ? last->second.seconds : clock.hostSeconds) += now - start;
  if (last && clock.isMain && waitsForKernels(last->first.kind))
    recorder->queue.hostBlocked(*last, start, now);
  return last;
}

double hostSecondsOfMain() {
  const ThreadClock &clock = recorder->main;
  return clock.current ? -1 : clock.hostSeconds + secondsNow() - clock.since;
}

} // namespace

void start(Detail wanted) {
  const InRuntime inRuntime;
  recorder = new Recorder;
  recorder->all.origin = secondsNow();
  recorder->main = {.since = recorder->all.origin, .thread = gettid(), .isMain = true};
  borrowed = &recorder->main;
  CallStack::mayUnwind = !isLinkedStatically();
  // The first one loads a library, which no signal handler may do.
  CallStack::here();
  detail = wanted;
  if (!isOn()) return;
  recorder->all.timeline.spans.reserve(Timeline::mostSpans);
  sampler::start(hostSecondsOfMain);
}

void describeCard(const char *name, double bytesPerSecond, DeviceQueue::ReadTimer readTimer) {
  recorder->all.card = name;
  recorder->all.bytesPerSecond = bytesPerSecond;
  recorder->readTimer = readTimer;
}

Recording &finish() {
  const InRuntime inRuntime;
  const OnBehalfOf main(&recorder->main);
  Recording &all = recorder->all;
  const double now = secondsNow();
  switchTo(nullptr, now);
  // CUDA may have shut down.
  recorder->queue.settle(now, nullptr);
  all.wallSeconds = now - all.origin;
  double rest = recorder->main.hostSeconds;
  sampler::stop([&](const CallStack &stack, double seconds) {
    all.table[{"", stack, "", Kind::HostCode, true}].seconds += seconds;
    rest -= seconds;
  });
  all.table[{"", {}, "asleep, or not sampled", Kind::HostCode, true}].seconds = rest;
  detail = Detail::None;
  return all;
}

ThreadClock *ownClock() {
  if (!borrowed && own.thread == 0) own.thread = gettid();
  return borrowed ? borrowed : &own;
}

OnBehalfOf::OnBehalfOf(ThreadClock *other) : outer_(std::exchange(borrowed, other)) {}
OnBehalfOf::~OnBehalfOf() { borrowed = outer_; }

Scope::Scope(Kind kind, const char *name, std::size_t bytes, double since) : bytes_(bytes) {
  if (!isOn() && (detail == Detail::None || !(ActivityKind::copies(kind) || kind == Kind::Fault)))
    return;
  start_ = since != 0 ? std::max(since, ownClock()->since) : secondsNow();
  entry_ = &countedEntry(kind, name);
  entry_->second.bytes += bytes;
  outer_ = switchTo(entry_, start_);
}

Scope::~Scope() {
  if (!entry_ || detail == Detail::None) return;
  const double now = secondsNow();
  switchTo(outer_, now);
  if (!isOn()) return;
  const Kind kind = entry_->first.kind;
  if (ActivityKind::computes(kind)) entry_->second.deviceSeconds += now - start_;
  recorder->all.timeline.add({entry_, ownClock()->thread, bytes_, start_, now - start_});
  if (waitsForKernels(kind) && recorder->queue.isDue(kind != Kind::Launch) && !deviceLost())
    recorder->queue.settle(now, recorder->readTimer);
}

void Scope::addRun(std::size_t bytes) {
  if (entry_) entry_->second += {.runs = 1, .bytes = bytes};
}

void Scope::addWork(double work) {
  if (entry_) entry_->second.work += work;
}

QueuedWork::QueuedWork(Kind kind, const char *name, double work)
    : launch_{&countedEntry(kind, name), nullptr, std::max(work, 1.0)} {
  launch_.kernel->second.work += work;
  launch_.pace = &launch_.kernel->second.paceAt(launch_.work);
}

void QueuedWork::issued(void *timer) {
  launch_.at = secondsNow();
  launch_.timer = timer;
  recorder->queue.launched(launch_);
}

void enterHostLoop(const char *reason) {
  leaveHostLoop();
  ThreadClock &clock = *ownClock();
  if (clock.current) return;
  clock.hostLoop = &countedEntry(Kind::HostLoop, reason);
  switchTo(clock.hostLoop, clock.hostLoopStart = secondsNow());
}

void leaveHostLoop() {
  ThreadClock &clock = *ownClock();
  if (!clock.hostLoop || clock.current != clock.hostLoop) return;
  const double now = secondsNow();
  switchTo(nullptr, now);
  if (isOn())
    recorder->all.timeline.add(
        {clock.hostLoop, clock.thread, 0, clock.hostLoopStart, now - clock.hostLoopStart});
}

} // namespace looplift::profile
