#pragma once
#include <stdlib.h>
#define TUNE(name, value)                                                                          \
  ([] {                                                                                            \
    static int v = getenv(name) ? atoi(getenv(name)) : value;                                      \
    return v;                                                                                      \
  }())
#ifndef BATCH_SMALL
#define BATCH_SMALL 0
#endif
#ifndef BATCH_A
#define BATCH_A 16
#endif
#ifndef BATCH_B
#define BATCH_B 4
#endif
#ifndef SIDE_BYTES
#define SIDE_BYTES 8
#endif
#ifndef SCAN_F
#define SCAN_F 24
#endif
#ifndef SCAN_D
#define SCAN_D 16
#endif
#ifndef SCAN_HOLD
#define SCAN_HOLD 8
#endif
#ifndef SHARE
#define SHARE 8
#endif
#ifndef RBATCH
#define RBATCH 8
#endif
#ifndef WALKED
#define WALKED(r) walkedAxisOf<r>
#endif
#ifndef LB
#define LB 1024
#endif
#ifndef PMIN
#define PMIN 0
#endif
#ifndef SLEEP
#define SLEEP 0
#endif
#ifndef SMIN
#define SMIN 0
#endif
#ifndef GROUP
#define GROUP 8
#endif
#ifndef WALK
#define WALK 3
#endif
