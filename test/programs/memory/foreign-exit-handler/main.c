// A library's exit handler sees results after main returns.
// expect: device
void watch(double *a);
static void fill(double *a, int n, double s) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = s + i % 13;
}
static double a[1000];
int main(void) {
  watch(a);
  fill(a, 1000, 1);
}
