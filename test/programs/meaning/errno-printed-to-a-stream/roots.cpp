#include <cmath>
#include <vector>

void roots(std::vector<double> &values) {
#pragma looplift
  for (double &value : values) value = std::sqrt(value);
}
