#include "memory/faults/HostAccess.h"

#include "memory/faults/Server.h"
#include "memory/host/Pins.h"
#include "trace/Report.h"

namespace looplift::host {

void prepare(Interval range, HostAccess access) {
  if (pages::mayFault(range, access))
    server::run([&](Mirrors &mirrors) { mirrors.toHost(range, access); });
}

void prepareToOverwrite(Interval range) {
  if (pages::mayFault(range, HostAccess::Write))
    server::run([&](Mirrors &mirrors) { mirrors.overwriteOnHost(range); });
}

void evict(Interval range) {
  if (pages::mayBeMirrored(range)) server::run([&](Mirrors &mirrors) { mirrors.evict(range); });
}

void forget(Interval range) {
  if (!pages::mayBeMirrored(range) && !pins::mayBeExcluded(range)) return;
  // This seldom copies, and time loops free often, so it is not worth a change of threads.
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  mirrors->forget(range);
  pins::readmit(range);
}

void exclude(Interval range) {
  server::run([&](Mirrors &mirrors) {
    pins::exclude(range);
    mirrors.evict(range);
  });
}

} // namespace looplift::host
