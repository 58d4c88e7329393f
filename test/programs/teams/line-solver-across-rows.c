// Independent planes of a line solver, with one access whose middle subscript is constant.
// expect: device
// min-kernels: 1
// flags: -fopenmp
#include <stdio.h>
#include <stdlib.h>
enum { N = 16, B = 2 };
static double (*grid)[N + 1][N + 1][B], load[N][N][N];
int extent[3] = {N, N, N};

static void eliminate(double m[B][B], double before[B], double here[B]) {
  here[0] = here[0] - m[0][0] * before[0] - m[1][0] * before[1];
  here[1] = here[1] - m[0][1] * before[0] - m[1][1] * before[1];
}

static void solve(void) {
  int x, y, z, r, c, last = extent[1] - 1;
#pragma omp for
  for (x = 1; x <= extent[2] - 2; x++) {
    double block[N][B][B];
    for (y = 1; y <= extent[0] - 2; y++) {
      for (z = 0; z <= last; z++) {
        block[z][0][0] = load[x][z][y];
        block[z][0][1] = 1;
        block[z][1][0] = 0;
        block[z][1][1] = -load[x][z][y];
      }
      grid[x][0][y][0] *= 2;
      for (z = 1; z <= last - 1; z++) eliminate(block[z], grid[x][z - 1][y], grid[x][z][y]);
      eliminate(block[last], grid[x][last - 1][y], grid[x][last][y]);
      for (z = last - 1; z >= 0; z--)
        for (r = 0; r < B; r++)
          for (c = 0; c < B; c++)
            grid[x][z][y][r] = grid[x][z][y][r] - block[z][c][r] * grid[x][z + 1][y][c];
    }
  }
}

int main(void) {
  grid = calloc(N, sizeof *grid);
  for (int i = 0; i < N * N * N; i++) {
    load[i / (N * N)][i / N % N][i % N] = i % 3 - 1;
    grid[i / (N * N)][i / N % N][i % N][i % B] = i % 7;
  }
#pragma omp parallel
  solve();
  double total = 0;
  for (int i = 0; i < N * N * N; i++) total += grid[i / (N * N)][i / N % N][i % N][i % B];
  printf("%.0f\n", total);
  free(grid);
}
