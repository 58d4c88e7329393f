// Kernels see what constructors write to memory that an arena recycles.
// expect: device
// flags: -std=c++17
#include <cstdio>
#include <memory_resource>
#include <vector>
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
static double total(const double *a, int n) {
  double s = 0;
#pragma omp parallel for reduction(+ : s)
  for (int i = 0; i < n; i++) s += a[i];
  return s;
}
alignas(16) static char pool[8000];
struct Node {
  double a[1000];
  Node() : a{} {}
  static void *operator new(std::size_t) { return pool; }
  static void operator delete(void *) {}
};
int main() {
  std::vector<char> buffer(32000);
  std::pmr::monotonic_buffer_resource arena(buffer.data(), buffer.size());
  for (int t = 0; t < 3; t++) {
    {
      std::pmr::vector<double> v(1000, t, &arena);
      std::printf("%g ", total(v.data(), 1000));
    }
    arena.release();
  }
  Node *node = new Node;
  fill(node->a, 1000, 1);
  delete node;
  node = new Node;
  std::printf("%g\n", total(node->a, 1000));
  delete node;
}
