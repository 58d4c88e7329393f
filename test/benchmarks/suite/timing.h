// Times a loop in the same way for every peer.
#pragma once

#include "job.h"

struct Timing {
  /// Of one call: the median over the batches.
  double milliseconds = 0;
  long calls = 0;
  Scalars scalars;
};

struct Limits {
  /// SIGALRM ends the program if a batch takes longer. Zero is no limit.
  unsigned seconds;
  /// Whether a long first call is the only one: the peer has nothing to load or upload in it.
  bool slow;
};

/// Leaves the last batch's result in `job.c`.
Timing measure(const Job &job, Limits limits);
