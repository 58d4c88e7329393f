// The sizes and inputs of the everyday loops. Only the kinds that main.cpp names are compiled.
#pragma once

#include "loops.h"
#include "trial.h"

#include <algorithm>

namespace trials {

inline void structs() {
  {
    Trial trial("advance", "Particles of 28 bytes, in place", "float");
    const long n = sized(1 << 23, 1237);
    Particle *particles = trial.output<float>(7 * n, 1e-6, uniform(1, 2));
    trial.run(56.0 * n, [&] { advance(particles, n, 0.01F); });
  }
  {
    Trial trial("turnNormals", "Vectors of 12 bytes, by value", "float");
    const long n = sized(1 << 24, 1301);
    const Vec3 *in = trial.input<float>(3 * n, uniform(0.1, 1));
    Vec3 *out = trial.output<float>(3 * n, 1e-6);
    trial.run(24.0 * n, [&] { turnNormals(in, out, n, {0.1F, -0.2F, 0.3F}); });
  }
  Trial trial("streamAndCollide", "Lattice Boltzmann, 2048²", "float");
  const long nx = sized(2048, 67), ny = sized(2048, 19);
  const Cell *cells = trial.input<float>(9 * nx * ny, uniform(0.05, 0.2));
  Cell *next = trial.output<float>(9 * nx * ny, 1e-5);
  trial.run(72.0 * nx * ny, [&] { streamAndCollide(nx, ny, 1.2F, cells, next); });
}

inline void images() {
  const long width = sized(7680, 131), height = sized(4320, 23), n = width * height;
  {
    Trial trial("toGrey", "RGB to grey, 7680 × 4320", "uint8");
    const uint8_t *rgb = trial.input<uint8_t>(3 * n, whole(0, 255));
    uint8_t *grey = trial.output<uint8_t>(n);
    trial.run(4.0 * n, [&] { toGrey(rgb, grey, width, height); });
  }
  {
    Trial trial("blur", "3 × 3 blur of RGB", "uint8");
    const uint8_t *src = trial.input<uint8_t>(3 * n, whole(0, 255));
    uint8_t *dst = trial.output<uint8_t>(3 * n);
    trial.run(6.0 * n, [&] { blur(src, dst, width, height, 3); });
  }
  Trial trial("blend", "Blend of RGBA", "uint8");
  const Address top = trial.input<uint8_t>(4 * n, whole(0, 255));
  const Address bottom = trial.input<uint8_t>(4 * n, whole(0, 255));
  const Address out = trial.output<uint8_t>(4 * n);
  trial.run(12.0 * n, [&] { blend(top, bottom, out, n); });
}

inline void convolutions() {
  {
    Trial trial("convolve", "3 × 3 layer, 32 × 64 × 56², 64 filters", "float");
    const long batch = sized(32, 2), inputs = sized(64, 5), outputs = sized(64, 7);
    const long height = sized(56, 11), width = sized(56, 13);
    const float *in = trial.input<float>(batch * inputs * height * width, uniform(-1, 1));
    const float *weights = trial.input<float>(outputs * inputs * 9, uniform(-1, 1));
    const float *bias = trial.input<float>(outputs, uniform(-1, 1));
    float *out = trial.output<float>(batch * outputs * height * width, 1e-4);
    trial.run(0,
              [&] { convolve(in, weights, bias, out, batch, inputs, outputs, height, width, 3); });
  }
  {
    Trial trial("filterImage", "7 × 7 filter, 4096²", "float");
    const long rows = sized(4096, 37), columns = sized(4096, 71);
    const float *image = trial.input<float>(rows * columns, uniform(-1, 1));
    const float *taps = trial.input<float>((2 * RADIUS + 1) * (2 * RADIUS + 1), uniform(-1, 1));
    float *result = trial.output<float>(rows * columns, 1e-5);
    trial.run(8.0 * rows * columns, [&] { filterImage(rows, columns, image, taps, result); });
  }
  Trial trial("depthwise", "Depthwise 3 × 3, 32 × 112² × 96", "float");
  const long batch = sized(32, 2), side = sized(112, 9), channels = sized(96, 19);
  const long n = batch * side * side * channels;
  const float *x = trial.input<float>(n, uniform(-3, 3));
  const float *w = trial.input<float>(9 * channels, uniform(-1, 1));
  float *y = trial.output<float>(n, 1e-5);
  trial.run(8.0 * n, [&] { depthwise(x, w, y, batch, side, side, channels); });
}

inline void pairs() {
  {
    Trial trial("accelerations", "Gravity of 32,768 bodies", "float");
    const long n = sized(32768, 301);
    const Body *bodies = trial.input<float>(4 * n, uniform(1, 9));
    Vec3 *acceleration = trial.output<float>(3 * n, 2e-4);
    trial.run(0, [&] { accelerations(bodies, acceleration, n); });
  }
  {
    Trial trial("distances", "Distances, 8192 × 4096 × 64", "float");
    const long m = sized(8192, 71), n = sized(4096, 133), dimensions = sized(64, 19);
    const float *a = trial.input<float>(m * dimensions, uniform(-1, 1));
    const float *b = trial.input<float>(n * dimensions, uniform(-1, 1));
    float *d = trial.output<float>(m * n, 1e-5);
    trial.run(0, [&] { distances(a, b, d, m, n, dimensions); });
  }
  Trial trial("nearest", "Nearest of 256 centres, 2^18 × 32", "float");
  const long n = sized(1 << 18, 211), k = sized(256, 37), dimensions = sized(32, 11);
  // Whole numbers, so that no rounding picks another centre.
  const float *points = trial.input<float>(n * dimensions, whole(-20, 20));
  const float *centres = trial.input<float>(k * dimensions, whole(-20, 20));
  int *label = trial.output<int>(n);
  trial.run(0, [&] { nearest(points, centres, label, n, k, dimensions); });
}

inline void attention() {
  const long heads = sized(16, 2), length = sized(LONGEST, 71), n = heads * length * HEAD;
  const auto run = [&](const char *name, const char *title, auto call) {
    Trial trial(name, title, "float");
    const float *qkv = trial.input<float>(3 * n, uniform(-2, 2));
    float *out = trial.output<float>(n, 1e-4);
    trial.run(0, [&] { call(qkv, qkv + n, qkv + 2 * n, out); });
  };
  run("attend", "Attention, 16 × 1024 × 64",
      [&](auto q, auto k, auto v, float *out) { attend(q, k, v, out, heads, length); });
  run("attendCausally", "Causal attention, running softmax",
      [&](auto qkv, auto, auto, float *out) { attendCausally(qkv, out, length, heads); });
  run("attendInSteps", "Attention in three nests", [&](auto q, auto k, auto v, float *out) {
    attendInSteps(q, k, v, out, heads, length, HEAD);
  });
}

/// Points on a periodic cubic lattice, numbered along its rows.
struct Lattice {
  long side;

  long points() const { return side * side * side; }
  long coordinate(long point, long axis) const {
    return point / (axis == 0 ? 1 : axis == 1 ? side : side * side) % side;
  }
  /// The point at `place` in the cube of `span`³ around another.
  long near(long point, long place, long span) const {
    long found = 0;
    for (int axis = 2; axis >= 0; axis--) {
      const long step = Lattice{span}.coordinate(place, axis) - span / 2;
      found = found * side + (coordinate(point, axis) + step + side) % side;
    }
    return found;
  }
};

inline void gathers() {
  {
    Trial trial("lennardJones", "Lennard-Jones, 80³ atoms, 60 to 90 neighbours", "double");
    const Lattice lattice{sized(80, 7)};
    const long n = lattice.points(), most = 100, cube = 125;
    const int *counts = trial.input<int>(n, whole(60, 90));
    const int *neighbours = trial.input<int>(n * most, [&, skip = whole(0, most - 1)](long at) {
      const long place = (at % most * (cube - 1) + std::lround(skip(at / most))) / most;
      return lattice.near(at / most, place + (place >= cube / 2), 5);
    });
    const double *x = trial.input<double>(3 * n, [&, shift = uniform(-0.1, 0.1)](long at) {
      return lattice.coordinate(at / 3, at % 3) + shift(at);
    });
    double *f = trial.output<double>(3 * n, 1e-12);
    trial.run(0, [&] { lennardJones(n, most, counts, neighbours, x, f, 6.25); });
  }
  {
    Trial trial("fluxes", "Fluxes of 160³ cells with 4 neighbours", "float");
    const Lattice lattice{sized(160, 9)};
    const long n = lattice.points();
    const Address around = trial.input<int>(4 * n, [&, place = whole(-1, 26)](long at) {
      return place(at) < 0 ? -1 : lattice.near(at / 4, std::lround(place(at)), 3);
    });
    const Address area = trial.input<float>(4 * n, uniform(0.5, 1));
    const State *state = trial.input<float>(5 * n, uniform(1, 2));
    State *flux = trial.output<float>(5 * n, 1e-5);
    trial.run(72.0 * n, [&] { fluxes(n, around, area, state, flux); });
  }
  Trial trial("smoothPoints", "Weighted mean of 24 neighbours, 128³ points", "float");
  const Lattice lattice{sized(128, 7)};
  const long n = lattice.points(), k = 24;
  const int *closest = trial.input<int>(n * k, [&, place = whole(0, 124)](long at) {
    return lattice.near(at / k, std::lround(place(at)), 5);
  });
  const float *weight = trial.input<float>(n * k, uniform(0.1, 1));
  const Vec3 *points = trial.input<float>(3 * n, uniform(-1, 1));
  Vec3 *smooth = trial.output<float>(3 * n, 1e-5);
  trial.run((8.0 * k + 24) * n, [&] { smoothPoints(n, k, closest, weight, points, smooth); });
}

/// Blocks of a scale and `words` of random bits, as the words that hold them.
inline auto scaledBlocks(long words) {
  return [=, bits = whole(0, 0xffff)](long at) {
    constexpr double half = 0x3f000000;
    return at % (words + 1) == 0 ? half + bits(at) * 128 : bits(2 * at) * 65536 + bits(2 * at + 1);
  };
}

inline void quantised() {
  {
    Trial trial("groupedProduct", "Matrix × vector in groups of 64, 32768 × 8192", "int8");
    const long group = sized(64, 12), n = group * sized(128, 11), d = sized(32768, 37);
    const Quantised x{trial.input<int8_t>(n, whole(-127, 127)),
                      trial.input<float>(n / group, uniform(0.5, 1))};
    const Quantised w{trial.input<int8_t>(n * d, whole(-127, 127)),
                      trial.input<float>(n * d / group, uniform(0.5, 1))};
    float *out = trial.output<float>(d, 1e-5);
    trial.run(n * d * (1 + 4.0 / group), [&] { groupedProduct(out, &x, &w, n, d, group); });
  }
  {
    Trial trial("nibbleProduct", "Matrix × vector in blocks of 32, 32768 × 8192", "int4");
    const long rows = sized(32768, 29), blocks = sized(256, 37);
    const Block4 *w = trial.input<uint32_t>(5 * rows * blocks, scaledBlocks(4));
    const Block8 *x = trial.input<uint32_t>(9 * blocks, scaledBlocks(8));
    float *y = trial.output<float>(rows, 1e-5);
    trial.run(20.0 * rows * blocks, [&] { nibbleProduct(rows, blocks, w, x, y); });
  }
  Trial trial("scaledProduct", "Product with scales, 1024 × 4096 × 4096", "int8");
  const long m = sized(1024, 19), n = sized(4096, 37), k = sized(4096, 67);
  const int8_t *a = trial.input<int8_t>(m * k, whole(-127, 127));
  const int8_t *b = trial.input<int8_t>(n * k, whole(-127, 127));
  const float *scaleA = trial.input<float>(m, uniform(0.5, 1));
  const float *scaleB = trial.input<float>(n, uniform(0.5, 1));
  float *c = trial.output<float>(m * n, 1e-6);
  trial.run(0, [&] { scaledProduct(m, n, k, a, scaleA, b, scaleB, c); });
}

inline void recurrences() {
  const long m = sized(8192, 75), n = sized(8192, 101);
  {
    Trial trial("align", "Smith-Waterman, 8192²", "int");
    const char *a = trial.input<char>(m, whole('A', 'D'));
    const char *b = trial.input<char>(n, whole('A', 'D'));
    int *score = trial.output<int>((m + 1) * (n + 1), 0, whole(0, 3));
    trial.run(0, [&] { align(a, m, b, n, score); });
  }
  {
    Trial trial("warpTime", "Dynamic time warping, 8192²", "float");
    const float *x = trial.input<float>(m, uniform(-1, 1));
    const float *y = trial.input<float>(n, uniform(-1, 1));
    float *cost = trial.output<float>(m * n, 0, uniform(0, 1000));
    trial.run(0, [&] { warpTime(m, n, x, y, cost); });
  }
  Trial trial("relax", "Over-relaxation, 4096², 8 sweeps", "double");
  const long side = sized(4096, 71);
  const double *f = trial.input<double>(side * side, uniform(-1, 1));
  double *u = trial.output<double>(side * side, 1e-12, uniform(-1, 1));
  trial.run(0, [&] { relax(side, sized(8, 3), 1.5, f, u); });
}

inline void pivots() {
  const long n = sized(2048, 71);
  const auto dominant = [&](long width) {
    return [=, random = uniform(-1, 1)](long at) {
      return random(at) + (at / width == at % width ? n / 2.0 : 0);
    };
  };
  {
    Trial trial("shortestPaths", "Floyd-Warshall, 2048²", "int");
    const int *weight = trial.input<int>(
        n * n, [&, random = whole(1, 9999)](long at) { return at / n == at % n ? 0 : random(at); });
    int *distance = trial.output<int>(n * n);
    trial.run(0, [&] { shortestPaths(n, weight, distance); });
  }
  {
    Trial trial("factorise", "LU factors, 2048²", "double");
    const double *matrix = trial.input<double>(n * n, dominant(n));
    double *factors = trial.output<double>(n * n, 1e-12);
    trial.run(0, [&] { factorise(n, matrix, factors); });
  }
  Trial trial("eliminate", "Gaussian elimination, 2048²", "float");
  const float *system = trial.input<float>(n * (n + 1), dominant(n + 1));
  float *upper = trial.output<float>(n * (n + 1), 1e-4);
  trial.run(0, [&] { eliminate(n, system, upper); });
}

inline void compaction() {
  {
    Trial trial("keepAbove", "Half of 2^26 numbers", "float");
    const long n = sized(1 << 26, 10007);
    const float *x = trial.input<float>(n, uniform(-1, 1));
    float *out = trial.output<float>(n);
    trial.run(6.0 * n, [&] { return keepAbove(x, n, 0, out); });
  }
  {
    Trial trial("findNonzeros", "A tenth of 2^25, with their indices", "double");
    const long n = sized(1 << 25, 9001);
    const double *dense = trial.input<double>(
        n, [random = uniform(-9, 1)](long at) { return std::max(random(at), 0.0); });
    int *index = trial.output<int>(n / 4);
    double *value = trial.output<double>(n / 4);
    trial.run(9.2 * n, [&] { return findNonzeros(dense, n, index, value); });
  }
  Trial trial("survivors", "Three quarters of 2^24 structs", "float");
  const long n = sized(1 << 24, 5003);
  const Photon *photons = trial.input<float>(4 * n, uniform(0, 1));
  Photon *alive = trial.output<float>(4 * n);
  trial.run(28.0 * n, [&] { return survivors(photons, n, alive); });
}

/// The bytes are those of one pass over memory for each step.
inline void stencils() {
  const auto run = [](Trial &&trial, auto zero, long points, long steps, auto call) {
    using T = decltype(zero);
    // The grids have the same edges.
    const auto start = uniform(0, 1);
    T *result = trial.output<T>(points, sizeof(T) == sizeof(float) ? 1e-5 : 1e-13, start);
    T *other = trial.input<T>(points, start);
    trial.run(2.0 * sizeof(T) * points * steps, [&] { call(steps, result, other); });
  };
  const long n = sized(8192, 77), rows = sized(4096, 45), columns = sized(8192, 83);
  const long nx = sized(512, 37), ny = sized(512, 21), nz = sized(256, 13);
  run({"diffuse", "Five points, 8192², 48 steps", "float"}, 0.0F, n * n, sized(48, 14),
      [&](int steps, float *u, float *v) { diffuse(n, steps, u, v); });
  run({"heat", "Seven points, 512² × 256, 24 steps", "double"}, 0.0, nx * ny * nz, sized(24, 10),
      [&](int steps, double *u, double *v) { heat(nx, ny, nz, steps, u, v); });
  run({"insulatedPlate", "Five points and edges, 4096 × 8192, 48 steps", "double"}, 0.0,
      rows * columns, sized(48, 14),
      [&](int steps, double *u, double *v) { insulatedPlate(rows, columns, steps, u, v); });
}

inline void tiled() {
  const long rows = sized(8000, 67), columns = sized(8192, 91), tile = sized(WIDEST, 14);
  const auto overGrid = [&](Trial &&trial, auto call) {
    const float *in = trial.input<float>(rows * columns, whole(-99, 99));
    float *out = trial.output<float>(rows * columns);
    trial.run(8.0 * rows * columns, [&] { call(in, out); });
  };
  overGrid({"transposeTiles", "Tiled transpose, 8000 × 8192", "float"},
           [&](const float *a, float *b) { transposeTiles(a, b, rows, columns, tile / 2); });
  overGrid({"blockedSweep", "Blocked and unrolled stencil, 8000 × 8192", "float"},
           [&](const float *in, float *out) { blockedSweep(rows, columns, tile, in, out); });
  Trial trial("packedProduct", "Blocked and packed product, 2048²", "double");
  const long n = sized(2048, 45);
  const double *a = trial.input<double>(n * n, whole(-9, 9));
  const double *b = trial.input<double>(n * n, whole(-9, 9));
  double *c = trial.output<double>(n * n, 0, whole(-9, 9));
  trial.run(0, [&] { packedProduct(n, tile, a, b, c); });
}

inline void rows() {
  {
    Trial trial("softmax", "Softmax, 1024 × 50,257", "float");
    const long count = sized(1024, 5), width = sized(50257, 1531);
    const float *logits = trial.input<float>(count * width, uniform(-2, 2));
    float *probabilities = trial.output<float>(count * width, 1e-4);
    trial.run(8.0 * count * width, [&] { softmax(probabilities, logits, count, width); });
  }
  {
    Trial trial("layerNorm", "Layer norm, 2048 × 32,768", "float");
    const long count = sized(2048, 7), width = sized(32768, 1013);
    const float *x = trial.input<float>(count * width, uniform(-1, 3));
    const float *gain = trial.input<float>(width, uniform(0.5, 1));
    const float *bias = trial.input<float>(width, uniform(-1, 1));
    float *y = trial.output<float>(count * width, 1e-4);
    trial.run(8.0 * count * width, [&] { layerNorm(x, gain, bias, y, count, width); });
  }
  Trial trial("crossEntropy", "Cross entropy and gradient, 512 × 128,256", "float");
  const long count = sized(512, 3), classes = sized(128256, 2111);
  const float *logits = trial.input<float>(count * classes, uniform(-2, 2));
  const int *target = trial.input<int>(count, whole(0, classes - 1));
  float *loss = trial.output<float>(count, 1e-4);
  float *gradient = trial.output<float>(count * classes, 1e-4);
  trial.run(8.0 * count * classes,
            [&] { crossEntropy(logits, target, loss, gradient, count, classes); });
}

} // namespace trials
