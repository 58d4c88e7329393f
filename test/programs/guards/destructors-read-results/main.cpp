// Code that runs after main reads results: a static object's destructor, a destructor function, and
// that of a shared library. Only the pages that they read come home.
// expect: device
// max-bytes-moved: 40000
#include <cstdio>
extern "C" void watch(const int *values);
extern "C" int *lend();
enum { N = 50000 };
static int values[N];
static struct Summary {
  ~Summary() { std::printf("object %d\n", values[10000]); }
} summary;
__attribute__((destructor(200))) static void late() { std::printf("function %d\n", values[20000]); }
int main() {
  watch(values);
#pragma omp parallel for
  for (int i = 0; i < N; i++) values[i] = 3 * i;
  int *unread = lend();
#pragma omp parallel for
  for (int i = 0; i < N; i++) unread[i] = i;
}
