/* What a program may call to work beside looplift: streams, events, device pointers and errors.
   No program needs any of it. looplift/runtime.hpp wraps it for C++. */
#ifndef LOOPLIFT_RUNTIME_H
#define LOOPLIFT_RUNTIME_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* NOLINTBEGIN(readability-identifier-naming) */

/* Waits for all work that looplift has given the device. */
void looplift_wait(void);

/* From now on this thread's lifted loops run in order with the work in a cudaStream_t of the
   program's. Null ends that; cudaStreamLegacy names the default stream. Returns the one before. */
void *looplift_use_stream(void *stream);

/* A point in the device's work. Null stands for one that has been reached. */
typedef struct looplift_event looplift_event;
/* Marks the end of the work issued so far. */
looplift_event *looplift_event_record(void);
int looplift_event_reached(looplift_event *event);
void looplift_event_wait(looplift_event *event);
void looplift_event_free(looplift_event *event);

/* Calls a function, perhaps on another thread, once the work issued so far has run. The function
   must not call CUDA or looplift, nor touch arrays that lifted loops use. */
void looplift_add_callback(void (*function)(void *), void *data);

typedef enum looplift_access {
  looplift_reads,
  looplift_updates,
  /* The old contents are not wanted. */
  looplift_overwrites
} looplift_access;

/* The device address of bytes within one allocation of 256 bytes or more. Neither host code nor
   lifted loops may use them until they are given back, with the same arguments. */
void *looplift_borrow(const void *host, size_t bytes, looplift_access access);
void looplift_give_back(const void *host, size_t bytes, looplift_access access);

/* Lifted loops use this device memory in place, until it is disowned. They must then run on the
   device, whatever that costs. */
void looplift_adopt(void *device, size_t bytes);
void looplift_disown(void *device);

typedef enum looplift_error {
  looplift_device_error,
  looplift_library_error,
  looplift_out_of_memory,
  looplift_broken_precondition
} looplift_error;

/* The handler may end the program or throw. If it returns, the message is printed and the program
   ends with status 1. Returns the handler before. */
typedef void (*looplift_error_handler)(looplift_error kind, const char *message);
looplift_error_handler looplift_on_error(looplift_error_handler handler);

/* NOLINTEND(readability-identifier-naming) */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
