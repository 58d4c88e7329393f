#pragma once
#include <memory>

struct Stage {
  virtual ~Stage() = default;
  virtual void run(int *v, int n) = 0;
};

std::unique_ptr<Stage> makeMixer(int factor);
std::unique_ptr<Stage> makeForeignPrinter();

class ForeignLog {
public:
  explicit ForeignLog(const int *watched) : watched_(watched) {}
  ~ForeignLog();

private:
  const int *watched_;
};
