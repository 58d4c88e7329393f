// A file that prints errno through a stream keeps no other file's loop on the host.
// expect: device
// max-host-fallbacks: 0
#include <cerrno>
#include <cstring>
#include <iostream>
#include <sys/stat.h>
#include <vector>

void roots(std::vector<double> &values);

int main() {
  if (errno = 0; mkdir("/", 0777) != 0) std::cout << std::strerror(errno) << std::endl;
  std::vector<double> values(4096, 2.25);
  roots(values);
  std::cout << values.back() << std::endl;
}
