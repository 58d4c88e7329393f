// The protection of pages, and a map of it that any thread or signal handler may read.
#pragma once

#include "support/Interval.h"

namespace looplift {

enum class HostAccess { Read, Write };

namespace pages {

/// Each state has the bits of those before it.
enum State : unsigned char {
  Unmirrored = 0,
  /// A mirror may guard it. Only the host's copy is current.
  Open = 1,
  /// Both copies are current.
  ReadOnly = 3,
  /// Only the device's copy is current.
  NoAccess = 7,
};

// These need no lock. The map shows a guard before it is set, and until after it is lifted.

State stateOf(Address address);
/// False means that the access will not fault.
bool mayFault(Interval range, HostAccess access);
/// False means that no mirror may guard any of it.
bool mayBeMirrored(Interval range);
bool anyMirrored();
/// Changes whenever a guard is lifted.
unsigned long generation();

// For these the runtime's lock is held.

/// Null, or why this system cannot guard pages.
const char *checkSystem();
/// Changes only the map. False if there is no memory for it.
bool mark(Interval pages, State state);
/// Changes only the protection. False if the system refuses.
bool protect(Interval pages, State state);
/// Whether a load from the page would succeed, and a store.
bool isReadable(Address inside);
bool isWritable(Address page);
bool isMapped(Interval pages);
/// Ends the program, with errno as the reason.
[[noreturn]] void failToOpen();
/// Huge pages change protection hundreds of times faster.
void adviseHuge(Interval pages);

/// Inaccessible pages, moved to where one thread can fill them while the others still fault.
class Aside {
public:
  /// Takes as many as it can from the start of the range: none if they are gone.
  explicit Aside(Interval pages);
  Aside(const Aside &) = delete;
  Aside &operator=(const Aside &) = delete;
  /// Puts the pages back, if `finish` has not.
  ~Aside();

  Interval pages() const { return pages_; }
  char *at(Address address) const { return pointerTo(moved_ + (address - pages_.first)); }
  /// Puts the pages back with this protection, in one step.
  void finish(State state);

private:
  Interval pages_;
  Address moved_ = 0;
  Interval reserved_;
};

} // namespace pages
} // namespace looplift
