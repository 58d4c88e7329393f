/* The everyday loops. The folders `loops` and `by_hand` each define them all. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* structs */
typedef struct {
  float x, y, z;
} Vec3;
typedef struct {
  Vec3 position, velocity;
  float mass;
} Particle;
typedef struct {
  float speeds[9];
} Cell;
void advance(Particle *particles, int n, float dt);
void turnNormals(const Vec3 *in, Vec3 *out, size_t n, Vec3 axis);
void streamAndCollide(int nx, int ny, float omega, const Cell *cells, Cell *next);

/* images */
void toGrey(const unsigned char *rgb, unsigned char *grey, int width, int height);
void blur(const uint8_t *src, uint8_t *dst, int width, int height, int channels);
void blend(const uint8_t (*top)[4], const uint8_t (*bottom)[4], uint8_t (*out)[4], long pixels);

/* convolutions */
enum { RADIUS = 3 };
void convolve(const float *in, const float *weights, const float *bias, float *out, int batch,
              int inputs, int outputs, int height, int width, int size);
void filterImage(int rows, int columns, const float *image, const float *taps, float *result);
void depthwise(const float *x, const float *w, float *y, int batch, int height, int width,
               int channels);

/* pairs */
typedef struct {
  float x, y, z, mass;
} Body;
void accelerations(const Body *bodies, Vec3 *acceleration, int n);
void distances(const float *a, const float *b, float *d, size_t m, size_t n, size_t dimensions);
void nearest(const float *points, const float *centres, int *label, int n, int k, int dimensions);

/* attention */
enum { HEAD = 64, LONGEST = 1024 };
void attend(const float *q, const float *k, const float *v, float *out, int heads, int length);
void attendCausally(const float *qkv, float *out, int length, int heads);
void attendInSteps(const float *q, const float *k, const float *v, float *out, int heads,
                   int length, int depth);

/* gathers */
typedef struct {
  float density;
  Vec3 momentum;
  float energy;
} State;
void lennardJones(int atoms, int most, const int *counts, const int *neighbours, const double *x,
                  double *f, double cutoff2);
void fluxes(int cells, const int (*around)[4], const float (*area)[4], const State *state,
            State *flux);
void smoothPoints(long n, int k, const int *closest, const float *weight, const Vec3 *points,
                  Vec3 *smooth);

/* quantised */
typedef struct {
  int8_t *q;
  float *s;
} Quantised;
typedef struct {
  float scale;
  uint8_t nibbles[16];
} Block4;
typedef struct {
  float scale;
  int8_t values[32];
} Block8;
void groupedProduct(float *out, const Quantised *x, const Quantised *w, int n, int d, int group);
void nibbleProduct(int rows, int blocks, const Block4 *w, const Block8 *x, float *y);
void scaledProduct(int m, int n, int k, const int8_t *a, const float *scaleA, const int8_t *b,
                   const float *scaleB, float *c);

/* recurrences */
void align(const char *a, int m, const char *b, int n, int *score);
void warpTime(int m, int n, const float *x, const float *y, float *cost);
void relax(int n, int sweeps, double omega, const double *f, double *u);

/* pivots */
void shortestPaths(int n, const int *weight, int *distance);
void factorise(int n, const double *matrix, double *factors);
void eliminate(size_t n, const float *system, float *upper);

/* compaction */
typedef struct {
  float x, y, energy;
  int id;
} Photon;
int keepAbove(const float *x, int n, float threshold, float *out);
long findNonzeros(const double *dense, long n, int *index, double *value);
size_t survivors(const Photon *photons, size_t n, Photon *alive);

/* stencils: the number of steps is even, so the result is in the first grid. */
void diffuse(int n, int steps, float *u, float *v);
void heat(int nx, int ny, int nz, int steps, double *now, double *next);
void insulatedPlate(int rows, int columns, int steps, double *t, double *scratch);

/* tiled */
enum { WIDEST = 64 };
void transposeTiles(const float *a, float *b, int rows, int columns, int tile);
void packedProduct(int n, int tile, const double *a, const double *b, double *c);
void blockedSweep(long rows, long columns, long tile, const float *in, float *out);

/* rows */
void softmax(float *probabilities, const float *logits, int rows, int width);
void layerNorm(const float *x, const float *gain, const float *bias, float *y, long rows,
               long width);
void crossEntropy(const float *logits, const int *target, float *loss, float *gradient, size_t rows,
                  size_t classes);

#ifdef __cplusplus
}
#endif
