// Linked with --wrap=syscall, this leaves pages open where the runtime asks for the protection
// DROPPED. So the product needs no switch for the test.
#include <sys/mman.h>
#include <sys/syscall.h>

long __real_syscall(long number, long a, long b, long c, long d, long e, long f);

long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_mprotect && (int)c == DROPPED) c = PROT_READ | PROT_WRITE;
  return __real_syscall(number, a, b, c, d, e, f);
}
