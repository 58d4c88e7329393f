#pragma once
#include <vector>
using Values = std::vector<int>;
struct DefinedOnce {};
