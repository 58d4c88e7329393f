#include "Driver/Tools.h"

int main(int count, char **words) {
  using namespace looplift::driver;
  return compilerMain(Language::C, {words + 1, words + count});
}
