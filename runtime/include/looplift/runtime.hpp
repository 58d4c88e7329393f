// looplift/runtime.h with owners for its resources, and exceptions for its errors.
#pragma once

#include "looplift/runtime.h"

#include <stdexcept>
#include <type_traits>

namespace looplift {

/// While it lives, this thread's lifted loops run in order with the work in a cudaStream_t.
class UseStream {
public:
  explicit UseStream(void *stream) : outer_(looplift_use_stream(stream)) {}
  UseStream(const UseStream &) = delete;
  UseStream &operator=(const UseStream &) = delete;
  ~UseStream() { looplift_use_stream(outer_); }

private:
  void *outer_;
};

/// The end of the work that was issued before it was made.
class Event {
public:
  Event() : event_(looplift_event_record()) {}
  Event(const Event &) = delete;
  Event &operator=(const Event &) = delete;
  ~Event() { looplift_event_free(event_); }

  bool reached() const { return looplift_event_reached(event_) != 0; }
  void wait() const { looplift_event_wait(event_); }

private:
  looplift_event *event_;
};

/// The device's copy of an array, for the program's own kernels. A constant T is only read.
template <class T> class Borrowed {
public:
  Borrowed(T *host, size_t count)
      : host_(host), bytes_(count * sizeof(T)),
        device_(static_cast<T *>(looplift_borrow(host_, bytes_, access))) {}
  Borrowed(const Borrowed &) = delete;
  Borrowed &operator=(const Borrowed &) = delete;
  ~Borrowed() { looplift_give_back(host_, bytes_, access); }

  T *get() const { return device_; }

private:
  static constexpr looplift_access access =
      std::is_const<T>::value ? looplift_reads : looplift_updates;
  T *host_;
  size_t bytes_;
  T *device_;
};

/// While it lives, lifted loops use this device memory in place.
class Adopted {
public:
  Adopted(void *device, size_t bytes) : device_(device) { looplift_adopt(device, bytes); }
  Adopted(const Adopted &) = delete;
  Adopted &operator=(const Adopted &) = delete;
  ~Adopted() { looplift_disown(device_); }

private:
  void *device_;
};

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct DeviceError : Error {
  using Error::Error;
};
struct LibraryError : Error {
  using Error::Error;
};
struct OutOfMemory : Error {
  using Error::Error;
};
struct BrokenPrecondition : Error {
  using Error::Error;
};

/// From now on errors are thrown, except where a destructor would have to throw them.
inline void throwOnError() {
  looplift_on_error([](looplift_error kind, const char *message) {
    switch (kind) {
    case looplift_device_error: throw DeviceError(message);
    case looplift_library_error: throw LibraryError(message);
    case looplift_out_of_memory: throw OutOfMemory(message);
    case looplift_broken_precondition: throw BrokenPrecondition(message);
    }
  });
}

} // namespace looplift
