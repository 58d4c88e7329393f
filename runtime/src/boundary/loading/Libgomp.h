// Keeps libgomp on the host. With a device of its own, a data directive would copy that device's
// old values over the results of lifted loops.
#pragma once

/// It runs before main, and again for each translated library, which may bring libgomp along.
/// Each link asks for it by this name.
extern "C" void looplift_confine_libgomp();
