// The kinds of work in a profile. looplift-report reads this too.
#pragma once

#include <array>
#include <cstdint>

namespace looplift {

struct ActivityKind {
  enum Kind : std::uint8_t {
    Kernel,
    LibraryCall,
    ToDevice,
    ToHost,
    OnDevice,
    /// For a scalar, or for all that the device has been given.
    Wait,
    // The rest is the host's own work.
    /// A region's checks and launches.
    Launch,
    /// What a host access takes besides its copies.
    Fault,
    /// Of the device's memory.
    Allocation,
    /// Of CUDA or one of its libraries.
    Start,
    /// A lifted loop on the host.
    HostLoop,
    HostCode
  };

  static constexpr std::array names{"kernel",     "library call", "to device", "to host",
                                    "on device",  "wait",         "launch",    "fault",
                                    "allocation", "start",        "host loop", "host code"};
  static_assert(names.size() == HostCode + 1);

  static bool computes(Kind kind) { return kind == Kernel || kind == LibraryCall; }
  static bool copies(Kind kind) { return kind == ToDevice || kind == ToHost; }
};

/// Why a loop stays on the host, if nothing but its cost keeps it there.
inline constexpr char doesNotPay[] = "the work does not pay for the move";
/// The cost is that of moving them at each launch.
inline constexpr char rowsLieApart[] = "its rows are in separate allocations";

} // namespace looplift
