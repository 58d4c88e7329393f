#include "support.h"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static thread_local unsigned long digest;
static thread_local const Task *signalled;

static void require(bool holds, const char *what) {
  if (holds) return;
  std::perror(what);
  std::abort();
}

void mix(unsigned long value) { digest = (digest ^ digest >> 29) * 1000003 + value + 1; }

void mix_all(const u32 *a, long n) {
  unsigned long hash = 0;
  for (long i = 0; i < n; i++) hash = hash * 1000003 + a[i];
  mix(hash);
}

void report(int step) { std::printf("step %d: %lx\n", step, digest); }

int ascending(const void *a, const void *b) {
  const u32 x = *static_cast<const u32 *>(a), y = *static_cast<const u32 *>(b);
  return (x > y) - (x < y);
}

void dawdle() { usleep(2000); }

void in_thread(Task task, bool block_signals) {
  unsigned long theirs;
  std::thread([&] {
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGUSR1), sigdelset(&all, SIGUSR2); // for in_handler
    if (block_signals) pthread_sigmask(SIG_BLOCK, &all, nullptr);
    task();
    theirs = digest;
  }).join();
  mix(theirs);
}

void together(Task first, Task second) {
  // Short tasks would otherwise end before the other thread has started.
  std::atomic<int> ready{0};
  const auto meet = [&] {
    for (ready++; ready < 2;) std::this_thread::yield();
  };
  unsigned long theirs;
  std::thread other([&] { meet(), second(), theirs = digest; });
  meet(), first();
  other.join();
  mix(theirs);
}

void in_handler(Task task, bool block_signals) {
  const int number = block_signals ? SIGUSR2 : SIGUSR1;
  struct sigaction action = {};
  action.sa_handler = [](int) { (*signalled)(); };
  if (block_signals) sigfillset(&action.sa_mask);
  signalled = &task;
  require(!sigaction(number, &action, nullptr) && !raise(number), "signal");
}

void in_child(Task task) {
  int ends[2], status;
  require(!pipe(ends) && !std::fflush(stdout), "pipe");
  const pid_t child = fork();
  require(child >= 0, "fork");
  if (!child) {
    task();
    _exit(write(ends[1], &digest, sizeof digest) != sizeof digest);
  }
  close(ends[1]);
  const bool heard = read(ends[0], &digest, sizeof digest) == sizeof digest;
  require(waitpid(child, &status, 0) == child && !status && heard, "the child failed");
  close(ends[0]);
}

void until_jump(jmp_buf target, Task task) {
  if (!setjmp(target)) task();
}

u32 *aligned(long n, long alignment) {
  void *block;
  require(!posix_memalign(&block, alignment, n * sizeof(u32)), "posix_memalign");
  return static_cast<u32 *>(block);
}

u32 *map_memory(long n, int flags, bool of_file) {
  const int file = of_file ? scratch_file() : -1;
  require(!of_file || !ftruncate(file, n * sizeof(u32)), "ftruncate");
  void *pages = mmap(nullptr, n * sizeof(u32), PROT_READ | PROT_WRITE,
                     flags | (of_file ? 0 : MAP_ANONYMOUS), file, 0);
  require(pages != MAP_FAILED, "mmap");
  if (of_file) close(file);
  return static_cast<u32 *>(pages);
}

int scratch_file() {
  char name[] = "scratch-XXXXXX";
  const int file = mkstemp(name);
  require(file >= 0 && !unlink(name), "mkstemp");
  return file;
}

static int rewound(int file) {
  require(!lseek(file, 0, SEEK_SET), "lseek");
  return file;
}

static std::string path_of(int file) { return "/proc/self/fd/" + std::to_string(file); }

long put_write(int file, const void *from, long bytes) { return write(rewound(file), from, bytes); }

long get_read(int file, void *to, long bytes) { return read(rewound(file), to, bytes); }

// The later part of the buffer goes first.
template <class Call> static long in_parts(Call call, int file, const void *buffer, long bytes) {
  char *first = static_cast<char *>(const_cast<void *>(buffer));
  const size_t cut = bytes / 3;
  const iovec parts[] = {{first + cut, bytes - cut}, {first, cut}};
  return call(rewound(file), parts, 2);
}

long put_writev(int file, const void *from, long bytes) {
  return in_parts(writev, file, from, bytes);
}

long get_readv(int file, void *to, long bytes) { return in_parts(readv, file, to, bytes); }

long put_fwrite(int file, const void *from, long bytes) {
  FILE *stream = fdopen(dup(rewound(file)), "r+");
  const long moved = std::fwrite(from, 1, bytes, stream);
  return std::fclose(stream) ? -1 : moved;
}

long get_fread(int file, void *to, long bytes) {
  FILE *stream = fdopen(dup(rewound(file)), "r");
  const long moved = std::fread(to, 1, bytes, stream);
  return std::fclose(stream) ? -1 : moved;
}

long put_fstream(int file, const void *from, long bytes) {
  std::fstream stream(path_of(file));
  return stream.write(static_cast<const char *>(from), bytes).flush().tellp();
}

long get_fstream(int file, void *to, long bytes) {
  return std::ifstream(path_of(file)).read(static_cast<char *>(to), bytes).gcount();
}

long through_pipe(void *to, long room, const void *from, long bytes, bool socket) {
  int ends[2];
  require(!(socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)), "pipe");
  std::thread sender([&] {
    for (long sent = 0, moved; sent < bytes; sent += moved) {
      const char *next = static_cast<const char *>(from) + sent;
      const long piece = (bytes - sent + 1) / 2 + (bytes - sent) / 3;
      moved = socket ? send(ends[1], next, piece, 0) : write(ends[1], next, piece);
      require(moved > 0, "sending");
    }
    close(ends[1]);
  });
  long got = 0;
  for (long moved = 1; moved && got < room; got += moved) {
    char *next = static_cast<char *>(to) + got;
    moved = socket ? recv(ends[0], next, room - got, 0) : read(ends[0], next, room - got);
    require(moved >= 0, "receiving");
  }
  sender.join();
  close(ends[0]);
  return got;
}
