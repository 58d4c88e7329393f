// Stack arrays leave the device with their scope, however control leaves it.
// expect: device
#include <setjmp.h>
#include <stdio.h>

enum { N = 5000 };
static jmp_buf escape;
static int kept[N];

static void add(int *v, int n, int by) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) v[i] += by + i % 5;
}

static int work(int seed, int how) {
  int local[N];
  for (int i = 0; i < N; i++) local[i] = seed;
  add(local, N, 1);
  add(kept, N, seed);
  if (how == 1) longjmp(escape, 1);
  if (how == 2) goto done;
  int skipped[N];
  for (int i = 0; i < N; i++) skipped[i] = local[i];
  add(skipped, N, 2);
  local[3] = skipped[4];
done:
  return local[3];
}

static int sized(int n) {
  static int calls[N];
  int local[n];
  for (int i = 0; i < n; i++) local[i] = n;
  add(local, n, 3);
  add(calls, N, 1);
  return local[n - 1] + calls[8];
}

int main(void) {
  if (setjmp(escape) == 0) work(10, 1);
  printf("%d\n", kept[9]);
  printf("%d\n", work(20, 0));
  printf("%d\n", work(30, 2));
  for (int n = 1000; n < 1003; n++) printf("%d\n", sized(n));
  printf("%d\n", kept[9]);
}
