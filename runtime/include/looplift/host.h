/* What rewritten host code calls, to keep host memory and its device mirrors in step.
   This header comes before the user's first line, so it must include nothing. */
#ifndef LOOPLIFT_HOST_H
#define LOOPLIFT_HOST_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

typedef const volatile void *looplift_address;
typedef void (*looplift_function)(void);

/* Nonzero if the program has kernels that it may run. */
extern int looplift_enabled;
/* Nonzero once anything has been on the device. */
extern int looplift_active;
/* Nonzero while every frame that this thread returns to fetches data before it reads. */
extern __thread int looplift_lazy;

/* The host is about to read, or to read and write, these bytes. */
void looplift_read(looplift_address first, long bytes);
void looplift_write(looplift_address first, long bytes);
/* The same, for the whole allocation that holds an address. */
void looplift_read_all(looplift_address inside);
void looplift_write_all(looplift_address inside);
/* The same, for all memory. */
void looplift_read_everything(void);
void looplift_write_everything(void);
/* The pointer stored `offset` bytes into an object, or null if that memory cannot be read. */
looplift_address looplift_peek(looplift_address object, long offset);
/* Waits for the device. */
void looplift_wait(void);

/* Untranslated code is about to run. */
void looplift_foreign(void);
/* A call through a pointer or a virtual table follows, which may be foreign. */
void looplift_call(looplift_function callee);
void looplift_call_virtual(looplift_address object, long slot);
/* A longjmp follows, which skips the clean-up of stack arrays. */
void looplift_jump(void);

void looplift_add_function(looplift_function translated);
void looplift_add_global(looplift_address first, unsigned long bytes);
/* Code that runs after main may read arrays. */
void looplift_add_exit_code(void);
long looplift_push_stack(looplift_address first, unsigned long bytes);
void looplift_pop_stack(long depth);

/* The value that the last region on this thread left in one of the scalars it assigns. */
const void *looplift_result(int index);

static __inline__ int looplift_enter_frame(void) {
  int was_lazy = looplift_lazy;
  looplift_lazy = 1;
  return was_lazy;
}

static __inline__ void looplift_leave_frame(const int *was_lazy) {
  if (!*was_lazy && looplift_active) looplift_write_everything();
  looplift_lazy = *was_lazy;
}

static __inline__ void looplift_leave_scope(const long *depth) {
  if (*depth >= 0) looplift_pop_stack(*depth);
}

#ifdef __cplusplus
}
#endif

#define LOOPLIFT_IS_ACTIVE __builtin_expect(__atomic_load_n(&looplift_active, __ATOMIC_RELAXED), 0)
#define LOOPLIFT_HOST(...) (LOOPLIFT_IS_ACTIVE ? (void)(__VA_ARGS__) : (void)0)
#define LOOPLIFT_CALLS(...) (__builtin_expect(looplift_enabled, 0) ? (void)(__VA_ARGS__) : (void)0)
#define LOOPLIFT_EXTERNAL(marker) (&(marker) ? (void)0 : looplift_foreign())
/* Runs its arguments before the statement that follows, and makes one statement of the two. */
#define LOOPLIFT_BEFORE(...)                                                                       \
  if (__VA_ARGS__, 0) {                                                                            \
  } else

#define LOOPLIFT_FRAME                                                                             \
  __attribute__((cleanup(looplift_leave_frame))) const int looplift_frame = looplift_enter_frame()
#define LOOPLIFT_STACK(array)                                                                      \
  __attribute__((cleanup(looplift_leave_scope))) const long looplift_stack_##array =               \
      looplift_enabled ? looplift_push_stack(LOOPLIFT_ADDRESS(array), sizeof(array)) : -1
#define LOOPLIFT_RESULT(scalar, index) ((scalar) = *(const __typeof__(scalar) *)looplift_result(index))

#ifdef __cplusplus

namespace looplift {

/* Hooks in a template must compile for every instantiation, whatever the variable's type. */
template <class T> looplift_address pointerIn(T *pointer, int) { return (looplift_address)pointer; }
template <class T> looplift_address pointerIn(const T &, long) { return nullptr; }

template <class T> void readObject(const volatile T &object) {
  looplift_read(__builtin_addressof(object), sizeof object);
}
template <class T> void writeObject(const volatile T &object) {
  looplift_write(__builtin_addressof(object), sizeof object);
}

template <class T, class Hooks> T then(T result, Hooks hooks) {
  hooks();
  return result;
}

/* Holds the launcher for one instantiation of a loop in a template. */
template <unsigned long Site, class... Arguments> struct Instance {
  static looplift_function launcher;
};
template <unsigned long Site, class... Arguments>
looplift_function Instance<Site, Arguments...>::launcher;
template <long long Value> struct Constant {};

template <class... Arguments> int launch(looplift_function launcher, Arguments... arguments) {
  return launcher && reinterpret_cast<int (*)(Arguments...)>(launcher)(arguments...);
}

template <class T> void assignResult(T &scalar, int index) {
  scalar = *static_cast<const T *>(looplift_result(index));
}

} // namespace looplift

#undef LOOPLIFT_RESULT
#define LOOPLIFT_RESULT(scalar, index) ::looplift::assignResult(scalar, index)
#define LOOPLIFT_ADDRESS(...) __builtin_addressof(__VA_ARGS__)
#define LOOPLIFT_POINTER(variable) ::looplift::pointerIn(variable, 0)
#define LOOPLIFT_READ(...) ::looplift::readObject(__VA_ARGS__)
#define LOOPLIFT_WRITE(...) ::looplift::writeObject(__VA_ARGS__)
#define LOOPLIFT_THEN(call, ...) ::looplift::then(call, [&] { __VA_ARGS__; })

#else

#define LOOPLIFT_ADDRESS(...) (&(__VA_ARGS__))
#define LOOPLIFT_POINTER(variable) ((looplift_address)(variable))
#define LOOPLIFT_READ(...) looplift_read(&(__VA_ARGS__), sizeof(__VA_ARGS__))
#define LOOPLIFT_WRITE(...) looplift_write(&(__VA_ARGS__), sizeof(__VA_ARGS__))
#define LOOPLIFT_THEN(call, ...)                                                                   \
  __extension__({                                                                                  \
    __auto_type looplift_returned = call;                                                          \
    __VA_ARGS__;                                                                                   \
    looplift_returned;                                                                             \
  })

#endif

#endif
