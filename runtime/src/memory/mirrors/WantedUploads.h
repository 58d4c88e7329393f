// Memory that is to go to the device once that has started.
#pragma once

#include "memory/host/Allocations.h"
#include "memory/host/Pages.h"
#include "support/PrivateHeap.h"

#include <algorithm>

namespace looplift {

/// Its pages are marked as mirrored meanwhile, so that whoever frees or moves them takes the lock.
class WantedUploads {
public:
  struct Upload {
    Interval range;
    Allocation allocation;
    const char *name;
    bool hasMirror = false;
  };

  /// The allocation has no mirror.
  void add(const Upload &upload) {
    const auto known =
        std::ranges::find(uploads_, upload.allocation.extent.first,
                          [](const Upload &each) { return each.allocation.extent.first; });
    if (known != uploads_.end())
      known->range = known->range | upload.range;
    else if (!pages::mayBeMirrored(upload.allocation.pages()) &&
             pages::mark(upload.allocation.pages(), pages::Open))
      uploads_.push_back(upload);
  }

  /// The marks of this memory are now those of a mirror.
  void handOver(Interval mirrored) {
    for (Upload &upload : uploads_)
      upload.hasMirror |= upload.allocation.pages().overlaps(mirrored);
  }

  void cancel(Interval range) {
    std::erase_if(uploads_, [&](const Upload &upload) {
      const Interval pages = upload.allocation.pages();
      if (pages.overlaps(range) && !upload.hasMirror) pages::mark(pages, pages::Unmirrored);
      return pages.overlaps(range);
    });
  }

  /// Null if there is none.
  Upload *next() { return uploads_.empty() ? nullptr : &uploads_.front(); }

private:
  PrivateVector<Upload> uploads_;
};

} // namespace looplift
