// The host side of a lifted region: which memory it touches, and whether it runs on the device.
#pragma once

#include "looplift/detail/version.h"

#include <cstddef>
#include <initializer_list>
#include <type_traits>

namespace looplift {

struct History;
struct WorkingSet;

/// Where a region stands in the user's source, what it needs, and what has been learnt of it.
struct Site {
  const char *file;
  int line;
  /// Returns CUDA's status: zero if the region's file has code for the card.
  int (*loadKernels)() = nullptr;
  /// The most bytes of private arrays that a thread of one of its kernels has.
  std::size_t privateBytes = 0;
  /// The start of the device that was last found fit for both.
  int preparedIn = 0;
  /// How often it has had to turn back, the starts that are still to be refused for that, and why.
  int setbacks = 0;
  int startsToRefuse = 0;
  const char *refusal = nullptr;
  /// One for each size of run.
  History *histories = nullptr;
  /// Runs in a row that were too small. After enough, those with less work than they had skip the
  /// tests, until the next guard is lifted.
  int smallStreak = 0;
  double skippedWork = 0;
  unsigned long skippedSince = 0;
  /// LOOPLIFT_VERIFY has reported it.
  bool differed = false;
  /// Of a general loop. It is made at the first use, and never freed.
  WorkingSet *workingSet = nullptr;
};

class BFloat;
class Half;
template <class T> struct Complex;

/// What LOOPLIFT_VERIFY needs to know of an element.
struct ValueType {
  enum Kind { Signed, Unsigned, Real, Record, BFloat16, Complex };
  Kind kind;
  int bytes;

  bool isReal() const { return kind == Real || kind == BFloat16; }

  template <class T> static constexpr ValueType of() {
    if (std::is_same_v<const T, const looplift::Complex<float>> ||
        std::is_same_v<const T, const looplift::Complex<double>>)
      return {Complex, sizeof(T)};
    if (std::is_same_v<const T, const BFloat>) return {BFloat16, sizeof(T)};
    const bool real = std::is_floating_point_v<T> || std::is_same_v<const T, const Half>;
    const Kind other = std::is_signed_v<T> ? Signed : std::is_unsigned_v<T> ? Unsigned : Record;
    return {real ? Real : other, sizeof(T)};
  }
};

/// Subscripts `first` to `end - 1` of one dimension, `stride` elements apart.
/// With a stride alone, the subscripts are not known.
struct Dimension {
  Dimension(long stride) : stride(stride), known(false) {}
  template <class First, class End>
  Dimension(long stride, First first, End end)
      : stride(stride), first(static_cast<long>(first)), end(static_cast<long>(end)) {}
  long stride;
  long first = 0;
  long end = 0;
  bool known = true;
};

using Footprint = std::initializer_list<Dimension>;

/// How a region uses the elements of a footprint.
enum Use : unsigned {
  Reads = 1,
  Writes = 2,
  /// Every element is written before any is read.
  Overwrites = 4,
  /// The footprint may name elements that the program never touches, or does not own.
  Perhaps = 8,
  /// It may be the very same array as another with this flag: both use one subscript throughout.
  InPlace = 16,
  /// Strides count bytes, not elements.
  Bytes = 32,
  /// Kernels may touch all of it though the program would not, so all of it must exist.
  Whole = 64,
  /// Every element is written, though perhaps after it is read.
  Fills = 128,
};

struct Cost {
  /// Operations, counted as the host would run them.
  double work;
  double launches = 1;
  bool callsLibrary = false;
  enum Trait : unsigned {
    Unannotated = 1,
    Sequence = 2,
    /// Its library calls all multiply a matrix and a vector.
    OnlyVectors = 4,
    /// It is one of the standard library's, which OpenMP's threads do not run.
    Algorithm = 8,
  };
  unsigned traits = 0;
  /// On the device, if more is known of that than the work shows. The work is then a rough guess.
  double seconds = 0;

  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool isAnnotated() const { return !has(Unannotated); }
  /// It stands for several loops that have launchers of their own.
  bool hasParts() const { return has(Sequence); }
  /// It starts only if part of its data is stale on the host, and its refusal counts as no host
  /// fallback.
  bool onlyIfResident() const { return has(Unannotated) || has(Sequence); }
};

/// Elements `first` to `end - 1` of an index array, plus some amount, give the subscripts of an
/// axis.
struct Pick {
  int axis;
  const void *indices;
  long unit;
  long (*read)(const void *indices, long at);
  long first;
  long end;
  long leastAdded;
  long mostAdded;
};

/// These two are defined for any pointers. A member of a null pointer is null.
template <class T> T *at(const void *object, long bytes) {
  if (!object) return nullptr;
  return reinterpret_cast<T *>(reinterpret_cast<unsigned long>(object) +
                               bytes); // NOLINT(performance-no-int-to-ptr)
}
inline long distance(const void *from, const void *to) {
  return static_cast<long>(reinterpret_cast<unsigned long>(to) -
                           reinterpret_cast<unsigned long>(from));
}

class Region {
public:
  explicit Region(Site &site);
  Region(const Region &) = delete;
  Region &operator=(const Region &) = delete;
  ~Region();

  /// A value in host memory that the region does not change; zero if it cannot be read.
  /// It may be called before or after `start`.
  template <class T> T load(const void *object, long offset = 0) {
    T value{};
    loadBytes(&value, object, offset, sizeof value);
    return value;
  }

  /// The same for any bytes. They are left as they were if they cannot be read.
  void loadBytes(void *value, const void *object, long offset, std::size_t bytes);

  /// Declares that a loaded value will be stored back, and returns its address.
  template <class T> T *assigns(const void *object, long offset) {
    T *home = at<T>(object, offset);
    addStore(home, sizeof(T));
    return home;
  }
  /// Writes nothing if the value is still the one that was loaded.
  template <class T> void store(T *home, T value) { storeBytes(home, &value, ValueType::of<T>()); }

  /// Declares accesses through `pointer`, which `start` turns into a device pointer.
  template <class T> void uses(T *&pointer, const char *name, unsigned use, Footprint footprint) {
    addUse(&pointer, name, use, ValueType::of<T>(), footprint);
  }
  /// Says where an unknown dimension of the latest use gets its subscripts.
  template <class T>
  void picks(int axis, const T *indices, long first, long end, long leastAdded, long mostAdded) {
    const auto read = [](const void *array, long at) {
      return static_cast<long>(static_cast<const T *>(array)[at]);
    };
    addPick({axis, indices, sizeof(T), read, first, end, leastAdded, mostAdded});
  }
  /// Of each element, the latest use writes only the bytes that these calls name.
  void writesField(long offset, long bytes);
  /// States the size of the object at `first`, for when its allocation is not tracked.
  void extent(const void *first, long bytes);
  /// Asks for device memory that lasts as long as the region; `start` sets the pointer.
  template <class T> void scratch(T *&pointer, long count) {
    addScratch(&pointer, count > 0 ? count * sizeof(T) : 0);
  }

  /// True if the loop keeps being too small for the device. Only loads need come before this.
  bool skips(Cost cost);
  /// A quick test, after the uses are declared: false means that `start` would refuse this cost.
  /// It takes no lock, so asking it before `independent` keeps small loops fast on the host.
  bool promising(Cost cost);
  /// True if no written array overlaps another, and distinct subscripts mean distinct elements.
  bool independent();
  /// Puts the data on the device. False means that the caller must run the original loop.
  bool start(Cost cost);
  /// Sends the region to the host for a stated reason. Returns false.
  bool decline(const char *reason);
  /// The original statements call math functions that could set errno.
  void maySetErrno();
  /// If anything but its cost keeps the region from running, a general launcher is tried next.
  void hasAlternative();
  /// The same after `start`, if no kernel has written anything. The next few starts refuse too.
  bool abandon();

  /// Downloads one element, once the work issued so far has run.
  template <class T> T fetch(const T *device) {
    T value;
    download(&value, device, sizeof value);
    return value;
  }

  /// Hands the final value of a scalar back to the host code.
  template <class T> void result(int index, T value) { setResult(index, &value, sizeof value); }

  /// Ends a region that has run. False means that the caller must run the original loop as well,
  /// for LOOPLIFT_VERIFY.
  bool finish();

  // The rest serves the kernel skeletons, between `start` and the end of the region.

  void *stream() const;
  /// Zero until the device has started.
  int multiprocessors() const;
  /// These bracket each launch, to count it and to check the status that CUDA gave it.
  void launching(const char *kernel);
  void launched(int status = 0);
  /// Device memory for partial results. Its header starts as zeros, and holds the counts of kernels
  /// whose blocks meet.
  void *workspace() const;
  static constexpr std::size_t workspaceBytes = 4 << 20;
  static constexpr std::size_t workspaceHeaderBytes = 4096;
  /// The subscripts of a device array that the region may touch. They are empty if it is unknown.
  Dimension reach(const void *array, long elementBytes) const;
  template <class T> long firstResident(const T *array) const {
    return reach(array, sizeof(T)).first;
  }
  template <class T> long endOfResident(const T *array) const {
    return reach(array, sizeof(T)).end;
  }
  /// An array with the same subscripts, which lasts as long as the region. Null if there is no
  /// room.
  template <class T> T *spareOf(T *array) { return static_cast<T *>(spareOf(array, sizeof(T))); }
  /// Device memory for one scalar. Slots are released in the opposite order.
  void *scalarSlot();
  void releaseScalarSlot();
  /// The next kernel sets the scalar in this slot.
  void scalarChanges(const void *slot, std::size_t bytes);
  /// One download brings all that kernels have set, since it takes no longer than for one.
  void readScalar(void *value, const void *slot, std::size_t bytes);
  void download(void *host, const void *device, std::size_t bytes);

  struct State;
  State &state() { return *state_; }

private:
  void addStore(const void *home, std::size_t bytes);
  void storeBytes(void *home, const void *value, ValueType type);
  void addUse(void *pointer, const char *name, unsigned use, ValueType type, Footprint footprint);
  void addPick(const Pick &pick);
  void addScratch(void *pointer, std::size_t bytes);
  void *spareOf(const void *array, long elementBytes);
  static void setResult(int index, const void *value, std::size_t bytes);

  State *state_;
  alignas(16) char storage_[5376];
};

/// Every file with kernels calls this before main, so one of another version fails to link.
[[gnu::abi_tag(LOOPLIFT_ABI_TAG)]] void install();

} // namespace looplift
