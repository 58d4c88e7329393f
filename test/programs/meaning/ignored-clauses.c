// Without -fopenmp the program is sequential, so later code sees what a private variable last held.
// expect: device
#include <stdio.h>
enum { N = 1000 };
static int a[N], pick[N];
static int asked;
static int threads(void) { return ++asked; }
int main(void) {
  int unread[100], read[100] = {0}, last = 0;
  for (int i = 0; i < N; i++) pick[i] = i * 7 % 100;
#pragma omp parallel for private(unread, last) num_threads(omp_get_max_threads())
  for (int i = 0; i < N; i++) unread[pick[i]] = last = i, a[i] = unread[pick[i]];
#pragma omp parallel for private(read)
  for (int i = 0; i < N; i++) read[pick[i]] = i, a[i] += read[pick[i]];
#pragma omp target teams distribute parallel for num_threads(threads())
  for (int i = 0; i < N; i++) last = 2 * i, a[i] += last;
  int copied[8] = {0}, implied[8] = {0};
#pragma omp parallel for default(firstprivate) shared(a, pick)
  for (int i = 0; i < N; i++) copied[pick[i] % 8] = i, a[i] += copied[pick[i] % 8];
#pragma omp parallel for default(private) shared(a, pick)
  for (int i = 0; i < N; i++) implied[pick[i] % 8] = i, a[i] += implied[pick[i] % 8];
  printf("%d %d %d %d %d %d\n", a[5], read[5], last, asked, copied[3], implied[3]);
}
