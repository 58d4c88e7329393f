#include "Driver/Tools.h"

int main(int count, char **words) {
  return looplift::driver::optimiserMain({words + 1, words + count});
}
