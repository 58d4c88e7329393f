// Virtual calls into another file keep data on the device, unless the method is untranslated.
// expect: device
// max-bytes-moved: 330000
#include "stage.h"
#include <vector>

int main() {
  std::vector<int> v(20000, 1);
  std::vector<std::unique_ptr<Stage>> stages;
  stages.push_back(makeMixer(3));
  stages.push_back(makeMixer(5));
  const std::unique_ptr<Stage> printer = makeForeignPrinter();
  const ForeignLog log(v.data());
  for (int round = 0; round < 20; round++)
    for (const auto &stage : stages) stage->run(v.data(), v.size());
  printer->run(v.data(), v.size());
  stages[0]->run(v.data(), v.size());
}
