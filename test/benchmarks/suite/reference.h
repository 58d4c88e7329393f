// Checks results by code that shares nothing with the loops, and that looplift never sees.
#pragma once

#include "job.h"

#include <string>

/// Describes the first wrong value, or is empty. The job's arrays are the host's.
std::string findError(const Job &job, const Scalars &scalars);
