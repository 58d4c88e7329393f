/* What rewritten host code calls, to keep host memory and its device mirrors in step.
   This header comes before the user's first line, so it must include nothing. */
#ifndef LOOPLIFT_HOST_H
#define LOOPLIFT_HOST_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef const volatile void *looplift_address;
typedef void (*looplift_function)(void);

/* Nonzero if the program has kernels that it may run. */
extern int looplift_enabled;
/* Nonzero under LOOPLIFT_VERIFY. */
extern int looplift_verifies;
/* Nonzero once anything has been on the device. */
extern int looplift_active;
/* Nonzero while every frame that this thread returns to fetches data before it reads. */
extern __thread int looplift_lazy;
/* One if the runtime wants to know when the next lifted loop on the host ends; more inside it. */
extern __thread int looplift_watched;
/* The statement whose hooks this thread is running, for traces and profiles. */
extern __thread const char *looplift_file;
extern __thread int looplift_line;
/* OpenMP forbids thread-local variables in what a target region calls, so hooks go through these.
 */
__attribute__((__const__)) int *looplift_lazy_address(void);
__attribute__((__const__)) int *looplift_watched_address(void);
__attribute__((__cold__)) void looplift_stand(const char *file, int line);

/* The host is about to read, or to read and write, these bytes. */
void looplift_read(looplift_address first, long bytes);
void looplift_write(looplift_address first, long bytes);
/* The same, for the elements of an array from `first` up to `end`. */
void looplift_read_range(looplift_address array, long unit, long first, long end);
void looplift_write_range(looplift_address array, long unit, long first, long end);
/* The same, for the whole allocation that holds an address. */
void looplift_read_all(looplift_address inside);
void looplift_write_all(looplift_address inside);
/* The same, for all memory. */
void looplift_read_everything(void);
void looplift_write_everything(void);
/* The block that this thread has just allocated holds no values yet. */
void looplift_fresh(void);
/* The pointer stored `offset` bytes into an object, or null if that memory cannot be read. */
looplift_address looplift_peek(looplift_address object, long offset);
/* Waits for the device. */
void looplift_wait(void);

/* These return nonzero if the device has done the work. Otherwise the host may now do it. */
int looplift_try_fill(void *to, const void *value, unsigned long unit, unsigned long count);
int looplift_try_copy(void *to, const void *from, unsigned long bytes);
int looplift_may_be_stale(const void *first, unsigned long bytes);

/* A message will arrive in a buffer at any time until its request is complete. With no count of
   bytes it may fill the whole allocation, and with no buffer any memory. */
void looplift_receive(looplift_address buffer, long bytes, looplift_address request);
/* Any receive may be about to finish, and those with requests in these bytes surely are. */
void looplift_complete(looplift_address requests, long bytes);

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
/* A watched loop has left this value in that scalar, and has ended. The category is that of
   __builtin_classify_type. */
void looplift_compare(int index, const char *name, const void *value, int bytes, int category);
void looplift_end_loop(void);

#pragma GCC visibility pop

/* Hooks name the runtime's variables only through functions, or OpenMP's default(none) would
   reject them. C forbids an inline function to call a static one. */
#ifdef __cplusplus
#define LOOPLIFT_INLINE inline __attribute__((__always_inline__))
#define LOOPLIFT_TEST constexpr __attribute__((__always_inline__)) bool
#define LOOPLIFT_AT_RUN_TIME(test) (!__builtin_is_constant_evaluated() && (test))
#else
#define LOOPLIFT_INLINE extern __inline__ __attribute__((__gnu_inline__, __always_inline__))
#define LOOPLIFT_TEST LOOPLIFT_INLINE int
#define LOOPLIFT_AT_RUN_TIME(test) ((test) != 0)
#endif

/* The flag matters to another thread only after they synchronise, and a plain load lets the
   compiler merge neighbouring tests. ThreadSanitizer would report that load. */
#ifdef __SANITIZE_THREAD__
#define LOOPLIFT_ACTIVE_FLAG __atomic_load_n(&looplift_active, __ATOMIC_RELAXED)
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define LOOPLIFT_ACTIVE_FLAG __atomic_load_n(&looplift_active, __ATOMIC_RELAXED)
#endif
#endif
#ifndef LOOPLIFT_ACTIVE_FLAG
#define LOOPLIFT_ACTIVE_FLAG looplift_active
#endif

LOOPLIFT_TEST looplift_is_active(void) { return LOOPLIFT_AT_RUN_TIME(LOOPLIFT_ACTIVE_FLAG); }

LOOPLIFT_TEST looplift_is_enabled(void) { return LOOPLIFT_AT_RUN_TIME(looplift_enabled); }

LOOPLIFT_TEST looplift_is_verifying(void) { return LOOPLIFT_AT_RUN_TIME(looplift_verifies); }

/* The calls that follow may leave their results on the device. */
LOOPLIFT_INLINE void looplift_be_lazy(void) { *looplift_lazy_address() = 1; }

/* The calls that follow must bring their results home. */
LOOPLIFT_INLINE void looplift_be_eager(void) { *looplift_lazy_address() = 0; }

/* Follows a launch in a function that cannot have a frame. */
LOOPLIFT_INLINE void looplift_settle(void) {
  if (!*looplift_lazy_address()) looplift_write_everything();
}

/* With a branch here, GCC has been seen to keep a constant of the loop out of its registers. */
LOOPLIFT_INLINE void looplift_enter_loop(void) {
  *looplift_watched_address() += *looplift_watched_address() != 0;
}

LOOPLIFT_INLINE int looplift_leave_loop(void) {
  return *looplift_watched_address() > 1 && --*looplift_watched_address() == 1;
}

LOOPLIFT_INLINE void *looplift_memset(void *looplift_to, int looplift_value,
                                      __SIZE_TYPE__ looplift_bytes) {
  const char looplift_byte = (char)looplift_value;
  if (looplift_is_active() && looplift_try_fill(looplift_to, &looplift_byte, 1, looplift_bytes))
    return looplift_to;
  return __builtin_memset(looplift_to, looplift_value, looplift_bytes);
}

LOOPLIFT_INLINE void *looplift_memmove(void *looplift_to, const void *looplift_from,
                                       __SIZE_TYPE__ looplift_bytes) {
  if (looplift_is_active() && looplift_try_copy(looplift_to, looplift_from, looplift_bytes))
    return looplift_to;
  return __builtin_memmove(looplift_to, looplift_from, looplift_bytes);
}
#define looplift_memcpy looplift_memmove

LOOPLIFT_INLINE looplift_address looplift_offset(looplift_address object, long bytes) {
  return (looplift_address)((__UINTPTR_TYPE__)object + bytes);
}

LOOPLIFT_INLINE int looplift_enter_frame(void) {
  return looplift_is_enabled() && !*looplift_lazy_address() ? *looplift_lazy_address() = 1 : 0;
}

LOOPLIFT_INLINE void looplift_leave_frame(const int *looplift_was_eager) {
  if (*looplift_was_eager) looplift_foreign();
}

LOOPLIFT_INLINE void looplift_leave_scope(const long *looplift_depth) {
  if (*looplift_depth >= 0) looplift_pop_stack(*looplift_depth);
}

LOOPLIFT_INLINE void looplift_before_destructor(const looplift_function *looplift_marker) {
  if (!*looplift_marker && looplift_is_enabled()) looplift_foreign();
}

#ifdef __cplusplus
}
#endif

#define LOOPLIFT_IS_ACTIVE __builtin_expect(looplift_is_active(), 0)
/* Hooks for accesses, and hooks for calls, which matter even before the first launch. */
#define LOOPLIFT_HOST(...)                                                                         \
  (LOOPLIFT_IS_ACTIVE                                                                              \
       ? (looplift_stand(__FILE__, __LINE__), (void)(__VA_ARGS__), looplift_stand(0, 0))           \
       : (void)0)
#define LOOPLIFT_CALLS(...)                                                                        \
  (__builtin_expect(looplift_is_enabled(), 0) ? (void)(__VA_ARGS__) : (void)0)
/* Runs its arguments before the statement that follows, and makes one statement of the two. */
#define LOOPLIFT_BEFORE(...)                                                                       \
  if (__VA_ARGS__, 0) {                                                                            \
  } else
/* One thread tries the launches for its whole team. The statement that follows runs if none did.
   Each thread's own variables would differ on the two sides, so LOOPLIFT_VERIFY cannot compare. */
#define LOOPLIFT_FOR_TEAM(...)                                                                     \
  int looplift_launched = looplift_is_enabled() && !looplift_is_verifying();                       \
  if (looplift_launched) {                                                                         \
    _Pragma("omp barrier") _Pragma("omp single copyprivate(looplift_launched)") {                  \
      __VA_ARGS__ looplift_launched = 0;                                                           \
    }                                                                                              \
  }                                                                                                \
  if (!looplift_launched)
#define LOOPLIFT_READ(...) looplift_read(&(__VA_ARGS__), sizeof(__VA_ARGS__))
#define LOOPLIFT_WRITE(...) looplift_write(&(__VA_ARGS__), sizeof(__VA_ARGS__))
/* Stands around the name of a function whose work the runtime may do on the device. */
#define LOOPLIFT_INSTEAD(ours, ...) ours

/* These bracket a lifted loop's path on the host. */
#define LOOPLIFT_BEGIN (LOOPLIFT_AT_RUN_TIME(1) ? looplift_enter_loop() : (void)0)
#define LOOPLIFT_END LOOPLIFT_END_WITH((void)0)
#define LOOPLIFT_END_WITH(...)                                                                     \
  LOOPLIFT_CALLS(looplift_leave_loop() ? (__VA_ARGS__, looplift_end_loop()) : (void)0)

/* Each translated function has a marker, which its callers in other files refer to weakly. */
#define LOOPLIFT_DECLARE(symbol)                                                                   \
  LOOPLIFT_C_LINKAGE __attribute__((__weak__, __visibility__("default"))) void                     \
  looplift_translated_##symbol(void)
#define LOOPLIFT_DEFINE(symbol)                                                                    \
  void looplift_translated_##symbol(void) {}
#define LOOPLIFT_EXTERNAL(symbol) (&looplift_translated_##symbol ? (void)0 : looplift_foreign())
/* A name for any function, even a private or a virtual one. Null if the program lacks it. */
#define LOOPLIFT_ALIAS(alias, symbol) static void alias(void) __attribute__((__weakref__(symbol)))

#define LOOPLIFT_ON_EXIT(function) __attribute__((__cleanup__(function), __unused__))
#define LOOPLIFT_FRAME                                                                             \
  LOOPLIFT_ON_EXIT(looplift_leave_frame) const int looplift_frame = looplift_enter_frame()
/* Not const, or C++ would work it out at compile time, where nothing is enabled. */
#define LOOPLIFT_STACK(array)                                                                      \
  LOOPLIFT_ON_EXIT(looplift_leave_scope)                                                           \
  long looplift_stack_##array =                                                                    \
      looplift_is_enabled() ? looplift_push_stack(LOOPLIFT_ADDRESS(array), sizeof(array)) : -1
#define LOOPLIFT_GLOBAL(array)                                                                     \
  LOOPLIFT_CALLS(looplift_add_global(LOOPLIFT_ADDRESS(array), sizeof(array)))
#define LOOPLIFT_DESTRUCTOR(object, symbol)                                                        \
  LOOPLIFT_ON_EXIT(looplift_before_destructor)                                                     \
  const looplift_function looplift_destructor_##object##_##symbol = looplift_translated_##symbol
/* After kernels.hpp has enabled the hooks, and before the user's static initialisers. */
#define LOOPLIFT_AT_START                                                                          \
  __attribute__((__constructor__(102))) static void looplift_register_file(void)

#ifdef __cplusplus

namespace looplift {

/* Hooks and launches in a template must compile for every instantiation, whatever the types. */
template <class T> looplift_address pointerIn(T *pointer, int) { return (looplift_address)pointer; }
template <class T> looplift_address pointerIn(const T &, long) { return nullptr; }

template <class To, class T> auto valueIn(const T &value, int) -> decltype(static_cast<To>(value)) {
  return static_cast<To>(value);
}
template <class To, class T> To valueIn(const T &, long) { return To(); }

template <class T> void assignResult(T &scalar, int index) {
  __builtin_memcpy((void *)__builtin_addressof(scalar), looplift_result(index), sizeof scalar);
}

template <class T> void compareResult(T scalar, int index, const char *name) {
  looplift_compare(index, name, &scalar, sizeof scalar, __builtin_classify_type(scalar));
}

template <class T, class Hooks> constexpr T then(T &&result, Hooks hooks) {
  return hooks(), static_cast<T &&>(result);
}

template <bool Writes, class T> constexpr T touching(T &&place) {
  return LOOPLIFT_HOST((Writes ? looplift_write : looplift_read)(
             (looplift_address)__builtin_addressof(place), sizeof place)),
         static_cast<T &&>(place);
}

template <bool Writes, class T> constexpr T touchingAll(T &&pointer) {
  return LOOPLIFT_HOST((Writes ? looplift_write_all : looplift_read_all)(pointerIn(pointer, 0))),
         static_cast<T &&>(pointer);
}

/* std::vector's copies. The host's copy of stale elements is harmless, as it is then replaced. */
template <class Vector> void copyElements(Vector &to, const Vector &from) {
  if (!from.empty()) looplift_memmove(to.data(), from.data(), from.size() * sizeof from[0]);
}

template <class Vector> Vector copyOf(const Vector &from) {
  Vector copy(from);
  if (LOOPLIFT_IS_ACTIVE && looplift_may_be_stale(from.data(), from.size() * sizeof from[0]))
    copyElements(copy, from);
  return copy;
}

template <class Vector> struct Assigned {
  Vector &to;
  void operator=(const Vector &from) const {
    if (!LOOPLIFT_IS_ACTIVE) return void(to = from);
    if (to.size() != from.size()) looplift_write(&to, sizeof to), to = from;
    copyElements(to, from);
  }
};
template <class Vector> Assigned<Vector> assigned(Vector &to) { return {to}; }

template <class T, class Value> void fillElements(T *to, long count, const Value &value) {
  if (LOOPLIFT_IS_ACTIVE) looplift_read(__builtin_addressof(value), sizeof value);
  const T each = value;
  if (LOOPLIFT_IS_ACTIVE && looplift_try_fill(to, __builtin_addressof(each), sizeof each, count))
    return;
  for (long index = 0; index < count; ++index) to[index] = each;
}

/* A file numbers the types that tell the instantiations of its loops apart. */
namespace {
template <class T> struct Tag {
  static int number;
};
template <class T> int Tag<T>::number;
template <class T> struct Tag<T &> : Tag<T> {};
template <class T> struct Tag<T &&> : Tag<T> {};
template <class T> struct Tag<const T> : Tag<T> {};

template <class Lambda> Lambda tagged(int number, Lambda lambda) {
  __atomic_store_n(&Tag<Lambda>::number, number, __ATOMIC_RELAXED);
  return lambda;
}

/* Defined at the end of the file, where <typeinfo> is known. */
template <class Lambda> void announce();

template <class Lambda> constexpr Lambda announced(Lambda lambda) {
  return looplift_is_enabled() ? announce<Lambda>() : (void)0, static_cast<Lambda &&>(lambda);
}

template <class T> bool hasTag(int number) {
  return __atomic_load_n(&Tag<T>::number, __ATOMIC_RELAXED) == number;
}
} // namespace

} // namespace looplift

/* The algorithms of the same names, for contiguous elements that hold no pointers. */
template <class To, class Value> void looplift_fill_n(To to, long count, const Value &value) {
  if (count > 0) looplift::fillElements(__builtin_addressof(*to), count, value);
}
template <class To, class Value> void looplift_fill(To first, To end, const Value &value) {
  looplift_fill_n(first, end - first, value);
}
template <class From, class To> void looplift_copy_n(From from, long count, To to) {
  if (count > 0)
    looplift_memmove(__builtin_addressof(*to), __builtin_addressof(*from), count * sizeof *to);
}
template <class From, class To> void looplift_copy(From first, From end, To to) {
  looplift_copy_n(first, end - first, to);
}
#define LOOPLIFT_ASSIGNED(...) ::looplift::assigned(__VA_ARGS__)
#define LOOPLIFT_COPY_OF(...) ::looplift::copyOf(__VA_ARGS__)

#ifdef __GXX_RTTI
#define LOOPLIFT_CALL_STORED(...) looplift_call((looplift_function) & (__VA_ARGS__).target_type())
#define LOOPLIFT_TYPE(type) (looplift_function) & typeid(type)
#else
#define LOOPLIFT_CALL_STORED(...) looplift_foreign()
#define LOOPLIFT_TYPE(type) nullptr
#endif
#define LOOPLIFT_DEFINE_ANNOUNCE                                                                   \
  namespace looplift {                                                                             \
  namespace {                                                                                      \
  template <class LoopliftLambda> void announce() {                                                \
    static const int looplift_once __attribute__((__unused__)) =                                   \
        (looplift_add_function(LOOPLIFT_TYPE(LoopliftLambda)), 0);                                 \
  }                                                                                                \
  }                                                                                                \
  }

#define LOOPLIFT_C_LINKAGE extern "C"
#define LOOPLIFT_RESULT(scalar, index) ::looplift::assignResult(scalar, index)
#define LOOPLIFT_COMPARE(scalar, index) ::looplift::compareResult(scalar, index, #scalar)
#define LOOPLIFT_ADDRESS(...) ((looplift_address)__builtin_addressof(__VA_ARGS__))
#define LOOPLIFT_POINTER(variable) ::looplift::pointerIn(variable, 0)
#define LOOPLIFT_THEN(call, ...) ::looplift::then(call, [&] { __VA_ARGS__; })
#define LOOPLIFT_READING(place) ::looplift::touching<false>(place)
#define LOOPLIFT_WRITING(place) ::looplift::touching<true>(place)
#define LOOPLIFT_READING_ALL(pointer) ::looplift::touchingAll<false>(pointer)
#define LOOPLIFT_WRITING_ALL(pointer) ::looplift::touchingAll<true>(pointer)

#else

#define LOOPLIFT_C_LINKAGE extern
#define LOOPLIFT_RESULT(scalar, index)                                                             \
  ((scalar) = *(const __typeof__(scalar) *)looplift_result(index))
#define LOOPLIFT_COMPARE(scalar, index)                                                            \
  __extension__({                                                                                  \
    __auto_type looplift_value = scalar;                                                           \
    looplift_compare(index, #scalar, &looplift_value, sizeof looplift_value,                       \
                     __builtin_classify_type(looplift_value));                                     \
  })
#define LOOPLIFT_ADDRESS(...) ((looplift_address) & (__VA_ARGS__))
#define LOOPLIFT_POINTER(variable) ((looplift_address)(variable))
#define LOOPLIFT_THEN(call, ...)                                                                   \
  __extension__({                                                                                  \
    __auto_type looplift_returned = call;                                                          \
    __VA_ARGS__;                                                                                   \
    looplift_returned;                                                                             \
  })
#define LOOPLIFT_READING(place)                                                                    \
  (*LOOPLIFT_THEN(&place, LOOPLIFT_HOST(LOOPLIFT_READ(*looplift_returned))))
#define LOOPLIFT_WRITING(place)                                                                    \
  (*LOOPLIFT_THEN(&place, LOOPLIFT_HOST(LOOPLIFT_WRITE(*looplift_returned))))
#define LOOPLIFT_READING_ALL(pointer)                                                              \
  LOOPLIFT_THEN(pointer, LOOPLIFT_HOST(looplift_read_all(looplift_returned)))
#define LOOPLIFT_WRITING_ALL(pointer)                                                              \
  LOOPLIFT_THEN(pointer, LOOPLIFT_HOST(looplift_write_all(looplift_returned)))

#endif

#endif
