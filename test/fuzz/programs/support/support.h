// What generated programs call. It is compiled once, so that each program costs little.
#pragma once
#include <setjmp.h>

typedef unsigned u32;

// Kernels. Their arguments must not overlap.
void fill(u32 *a, long n, u32 k);
void scale(u32 *a, long n, u32 k);
void set_strided(u32 *a, long count, long stride, u32 k);
void set_block(u32 *a, long rows, long columns, long pitch, u32 k);
void flip_bytes(unsigned char *bytes, long n, u32 k);
void spell(char *text, long n, u32 k);
void combine(u32 *a, const u32 *b, long n);
void mirror(u32 *a, const u32 *b, long n);
void smooth(u32 *a, const u32 *b, long n);
void smooth_grid(u32 *a, const u32 *b, long rows, long columns);
void set_where(u32 *a, const u32 *b, long n);
void count_into(u32 *bins, u32 count, const u32 *b, long n);
void permute(u32 *index, long n, long step, long range);
void gather(u32 *a, const u32 *b, const u32 *index, long n);
void scatter(u32 *a, const u32 *b, const u32 *index, long n);
u32 total(const u32 *a, long n);
u32 largest(const u32 *a, long n);

// Each thread folds what it sees into a digest of its own.
void mix(unsigned long value);
void mix_all(const u32 *a, long n);
void report(int step);
int ascending(const void *a, const void *b);

struct Slots {
  u32 slot[8];
};

// Long enough for a task that does not wait to overtake this one.
void dawdle();

// A lambda by reference. It compiles far faster than std::function.
class Task {
public:
  template <class Lambda>
  Task(const Lambda &lambda)
      : lambda(&lambda), call([](const void *it) { (*static_cast<const Lambda *>(it))(); }) {}
  void operator()() const { call(lambda); }

private:
  const void *lambda;
  void (*call)(const void *);
};

// These return when their tasks have ended, with the tasks' digests folded in.
void in_thread(Task task, bool block_signals);
void together(Task first, Task second);
void in_handler(Task task, bool block_signals);
void in_child(Task task);
void until_jump(jmp_buf target, Task task);

u32 *aligned(long n, long alignment);
u32 *map_memory(long n, int flags, bool of_file);

// Each moves bytes to or from the start of a file, and returns how many.
int scratch_file();
long put_write(int file, const void *from, long bytes);
long put_writev(int file, const void *from, long bytes);
long put_fwrite(int file, const void *from, long bytes);
long put_fstream(int file, const void *from, long bytes);
long get_read(int file, void *to, long bytes);
long get_readv(int file, void *to, long bytes);
long get_fread(int file, void *to, long bytes);
long get_fstream(int file, void *to, long bytes);
// Another thread sends, in pieces that the reads then follow. `room` is at least `bytes`.
long through_pipe(void *to, long room, const void *from, long bytes, bool socket);

// Code that looplift never sees: in an object, and in a shared library.
extern "C" {
#include "foreign.h"
FOREIGN_FUNCTIONS(object)
FOREIGN_FUNCTIONS(library)
}
