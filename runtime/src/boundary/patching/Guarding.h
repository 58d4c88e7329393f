// Whether pages may be guarded. They are only while every way to the kernel is known to be covered.
#pragma once

namespace looplift::boundary {

/// False once there is a reason not to. It needs no lock.
bool mayGuard();
/// Brings all arrays home, and guards nothing from then on. The reason is told once, as soon as the
/// device is in use. Any thread or signal handler may call it.
[[gnu::format(printf, 1, 2)]] void stopGuarding(const char *because, ...);
/// The same for LOOPLIFT_MIRRORS=eager, which needs no telling.
void neverGuard();
/// The device has started, and the runtime's lock is held.
void tellWhyUnguarded();

} // namespace looplift::boundary
