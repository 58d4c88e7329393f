// A translated function keeps data on the device while it runs, and hands it to a foreign caller.
// expect: device
// max-bytes-moved: 330000

static void step(int *v, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) v[i] = (v[i] * 3 + i) % 1009;
}

void solve(int *v, int n) {
  for (int round = 0; round < 30; round++) step(v, n);
}
