#include "Driver/System/Interrupts.h"

#include "Driver/System/Error.h"
#include "Driver/System/ProcessTree.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <map>

namespace looplift::driver {
namespace {

namespace fs = std::filesystem;

std::atomic<int> caughtSignal = 0;
sem_t wakeUp;
std::recursive_mutex mutex;
/// Never destroyed, since a signal may come while the program exits.
auto &leftovers = *new std::map<Path, fs::file_type>;

void cleanUp() {
  mutex.lock();
  endDescendants();
  std::error_code ignored;
  for (const auto &[path, type] : leftovers)
    if (fs::status(path, ignored).type() == type) fs::remove_all(path, ignored);
}

/// A handler may do next to nothing, so a thread does the work.
void *awaitInterrupt(void * /*unused*/) {
  while (sem_wait(&wakeUp) != 0) {
  }
  cleanUp();
  // A shell or make tells an interrupt from a failure by how the program ended.
  std::signal(caughtSignal, SIG_DFL);
  std::raise(caughtSignal);
  _exit(1);
}

void noteInterrupt(int signal) {
  caughtSignal = signal;
  sem_post(&wakeUp);
}

/// A signal that is ignored, as under nohup, stays so.
void handle(int signal, void (*handler)(int)) {
  if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
}

} // namespace

void watchForInterrupts() {
  constexpr std::size_t stackBytes = 1 << 19;
  sem_init(&wakeUp, 0, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, awaitInterrupt, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0)
    throw Error(std::string("cannot start a thread, for lack of memory or of processes: ") +
                std::strerror(error));
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) handle(signal, noteInterrupt);
  // A write past the limit on file sizes then fails like any other.
  handle(SIGXFSZ, [](int) {});
}

std::unique_lock<std::recursive_mutex> holdInterrupts() {
  while (caughtSignal != 0) pause();
  return std::unique_lock(mutex);
}

void addLeftover(const Path &path, fs::file_type type) {
  const std::scoped_lock lock(mutex);
  leftovers[path] = type;
}

void forgetLeftover(const Path &path) {
  const std::scoped_lock lock(mutex);
  leftovers.erase(path);
}

void abandon() {
  cleanUp();
  _exit(1);
}

} // namespace looplift::driver
