#include "boundary/loading/CudaNeeds.h"

#include "memory/faults/Server.h"
#include "support/KernelCall.h"
#include "trace/Report.h"

#include <pthread.h>
#include <sys/stat.h>

#include <climits>

namespace looplift::boundary {
namespace {

/// For each descriptor that the runtime or its libraries have opened, the inode. The C library may
/// close one unseen, and give its number to the program.
std::array<std::atomic<ino_t>, 4096> inodes;
std::atomic<pid_t> owner = 0;

ino_t inodeOf(unsigned descriptor) {
  struct stat status{};
  return kernelCall(SYS_fstat, descriptor, &status) == 0 ? status.st_ino + 1 : 0;
}

void noteOpened(unsigned descriptor) {
  if (descriptor >= inodes.size()) return;
  if (InRuntime::inside()) owner = getpid();
  inodes[descriptor] = InRuntime::inside() ? inodeOf(descriptor) : 0;
}

bool isReserved(unsigned descriptor) {
  return descriptor < inodes.size() && inodes[descriptor] != 0 && !InRuntime::inside() &&
         inodes[descriptor] == inodeOf(descriptor) && getpid() == owner;
}

template <int Variant> int openOne(long a, long b, long c, long d) {
  const int descriptor = original<openOne<Variant>>(a, b, c, d);
  noteOpened(descriptor);
  return descriptor;
}

template <int Variant, int Ends> int openPair(long a, long b, long c, long d) {
  const int result = original<openPair<Variant, Ends>>(a, b, c, d);
  if (const auto *ends = reinterpret_cast<const int *>(std::array{a, b, c, d}[Ends]); result == 0) {
    noteOpened(ends[0]);
    noteOpened(ends[1]);
  }
  return result;
}

int closeOne(int descriptor) {
  if (isReserved(descriptor)) return errno = EBADF, -1;
  if (InRuntime::inside() && static_cast<unsigned>(descriptor) < inodes.size())
    inodes[descriptor] = 0;
  return original<closeOne>(descriptor);
}

int closeRange(unsigned first, unsigned last, int flags) {
  for (unsigned next = first; next <= last && next < inodes.size(); ++next) {
    if (!isReserved(next)) continue;
    if (next > first && original<closeRange>(first, next - 1, flags) != 0) return -1;
    if (next == last) return 0;
    first = next + 1;
  }
  return original<closeRange>(first, last, flags);
}

void closeFrom(int first) {
  if (closeRange(std::max(first, 0), UINT_MAX, 0) != 0) original<closeFrom>(first);
}

/// The program wants this very number, so the device is given up.
template <int Variant> int replace(int from, int to, int flags) {
  if (from != to && isReserved(to))
    server::run([&](Mirrors &mirrors) {
      if (!mirrors.deviceRunning()) return;
      mirrors.wait();
      mirrors.stopGuarding();
      mirrors.close("the program has replaced a descriptor of the device's");
      warn("loops run on the host from now on, because the program has replaced descriptor %d, "
           "which the device needs",
           to);
    });
  return original<replace<Variant>>(from, to, flags);
}

int createThread(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                 void *argument) {
  constexpr std::size_t cudasStorage = 32 << 10;
  void *first = nullptr;
  std::size_t bytes = 0;
  // The end is null unless the program brings a stack of its own.
  if (!attributes || pthread_attr_getstack(attributes, &first, &bytes) != 0 || bytes == 0 ||
      addressOf(first) + bytes != 0)
    return original<createThread>(thread, attributes, function, argument);
  pthread_attr_t larger = *attributes;
  pthread_attr_setstacksize(&larger, bytes + cudasStorage);
  return original<createThread>(thread, &larger, function, argument);
}

} // namespace

Hooks cudaNeedsHooks() {
  return {hook<openOne<0>>("open"),
          hook<openOne<1>>("openat"),
          hook<openOne<2>>("socket"),
          hook<openOne<3>>("eventfd"),
          hook<openOne<4>>("epoll_create1"),
          hook<openOne<5>>("dup"),
          hook<openPair<0, 0>>("pipe"),
          hook<openPair<1, 0>>("pipe2"),
          hook<openPair<2, 3>>("socketpair"),
          hook<closeOne>("close"),
          hook<closeRange>("close_range"),
          hook<closeFrom>("closefrom"),
          hook<replace<0>>("dup2"),
          hook<replace<1>>("dup3"),
          hook<createThread>("pthread_create")};
}

} // namespace looplift::boundary
