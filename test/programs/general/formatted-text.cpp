// snprintf and streams give the original's text, in the order of the iterations.
// expect: device
// min-kernels: 3
// max-host-fallbacks: 0
#include <cstdio>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

struct Point {
  int x;
  float y;
};
static std::ostream &operator<<(std::ostream &stream, const Point &point) {
  return stream << '(' << point.x << ", " << point.y << ')';
}

static char lines[64][400], cut[64][6];
static int lengths[64];

int main() {
  const char *const words[] = {"", "one", "a longer word"};
#pragma omp parallel for
  for (int i = 0; i < 64; i++) {
    const long big = i % 8 == 0 ? 0 : (long)((i % 2 ? -1UL : 1) * ((1UL << i) - i % 3));
    const int small = (int)big;
    int at = std::sprintf(lines[i], "%d|%+5d|%-7i|% 08d|%.0d|%8.3d|%hhd|%hu|%ld|%zu|", small, small, small, small, small,
                          small, small, small, big, (size_t)big);
    at += std::snprintf(lines[i] + at, 400 - at, "%x|%#X|%#012lx|%o|%#o|%#.0o|%#06o|%%|%c|%-3c|%s|%6.4s|%-5s|", small, small,
                        big, small, small, small, small, 'a' + i % 26, '0' + i % 10, words[i % 3], words[i % 3], words[i % 3]);
    lengths[i] = at + std::snprintf(cut[i], i % 7, "%d of %d", i, 64);
  }
  for (int i = 0; i < 64; i++) std::printf("%s %s %d\n", lines[i], cut[i], lengths[i]);

#pragma omp parallel for
  for (int i = 0; i < 20; i++) {
    std::cout << std::setw(4) << i << ' ' << words[i % 3] << ' ' << Point{-i, i / 3.0f};
    if (i == 7) std::cout << std::fixed << std::setprecision(2);
    std::cout << std::hex << short(-i) << ' ' << -i << ' ' << (i > 4) << 3000000000U << std::dec << std::endl;
  }

  std::vector<std::string> names = {"short", "a name that is too long to lie in the string itself"};
  std::vector<long> found(50);
#pragma omp parallel for
  for (int i = 0; i < 50; i++) {
    std::string text = names[i % 2] + " and " + std::to_string(i * 37);
    text.append(i, 'x');
    found[i] = text.size() * 100 + text.find("and") + (text.substr(0, 5) == "short");
  }
  for (long each : found) std::printf("%ld ", each);
  std::puts("");
}
