#include <sys/syscall.h>
#include <unistd.h>

void beforeSaving(void) {}

long save(int file, const void *bytes, long count) {
#ifdef RAW
  long result;
  __asm__ volatile("syscall" : "=a"(result) : "0"(SYS_write), "D"(file), "S"(bytes), "d"(count)
                   : "rcx", "r11", "memory");
  return result;
#else
  static ssize_t (*volatile kept)(int, const void *, size_t) = write;
  return write(file, bytes, count / 2) + kept(file, (const char *)bytes + count / 2, count / 2);
#endif
}
