// Times a loop in the same way for every peer.
#pragma once

#include "job.h"

struct Timing {
  /// Of one call: the median over the batches.
  double milliseconds = 0;
  long calls = 0;
  Scalars scalars;
};

/// Leaves the last batch's result in `job.c`. SIGALRM ends the program if a batch takes over
/// `limit` seconds.
Timing measure(const Job &job, unsigned limit);
