#include "Driver/Tools.h"

int main(int count, char **words) {
  return looplift::driver::translatorMain({words + 1, words + count});
}
