// A coroutine reads results with far too little stack left for a signal's frame, and a thread that
// asks for its signal stack finds none.
// expect: device
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
enum { N = 1 << 16, PAGE = 4096 };
static int values[N];
static volatile int seen;
static void look(void) {
  volatile char locals[PAGE - 500];
  locals[0] = 1;
  seen = values[N / 2] + locals[0];
}
int main(void) {
  char *stack = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack, PAGE, PROT_NONE);
  ucontext_t caller, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack + PAGE, .ss_size = PAGE}, coroutine.uc_link = &caller;
  makecontext(&coroutine, look, 0);
#pragma omp parallel for
  for (int i = 0; i < N; i++) values[i] = i;
  swapcontext(&caller, &coroutine);
  stack_t own;
  sigaltstack(0, &own);
  printf("%d %d\n", seen, own.ss_flags == SS_DISABLE);
}
