// The lists and checks that keep system calls away from guards.
#include "Harness.h"
#include "boundary/loading/TeamMemory.h"
#include "boundary/patching/RawSystemCalls.h"
#include "boundary/patching/SystemCallTable.h"

#include <map>
#include <sstream>

using namespace looplift::boundary;
using namespace looplift::test;

TEST(Boundary, givesEachSharedLoopAnEntryOfItsOwn) {
  Random random(1);
  std::map<std::size_t, int> owners;
  for (int count = 0; count < 400; ++count) {
    const int loop = static_cast<int>(random.between(1, 999983));
    CHECK(owners.try_emplace(TeamMemory::entryOf(loop), loop).first->second == loop);
  }
  for (const auto &[entry, loop] : owners) CHECK(TeamMemory::entryOf(loop) == entry);
}

TEST(Boundary, knowsEachOfTheKernelsCalls) {
  std::map<std::string_view, int> listed;
  forEachCall(systemCalls(), [&](std::string_view name, std::string_view signature) {
    ++listed[name];
    CHECK(signature.size() <= 6);
  });
  int calls = 0;
  for (long number = 0; number < 1024; ++number) {
    const std::string_view name = systemCallName(number);
    setContext(std::string(name));
    CHECK(name.empty() ? signatureOf(number) == reachesAnything : listed[name] == 1);
    calls += name.empty() ? 0 : 1;
  }
  CHECK(calls > 250);
}

#ifdef __x86_64__
TEST(Boundary, findsCodeThatCallsTheKernel) {
  // In text, or this program would hold the same code.
  const auto finds = [](const std::string &digits, std::size_t objectBytes = 1 << 20) {
    std::istringstream text("c3 cc " + digits + " c3");
    std::vector<unsigned char> code;
    for (int byte = 0; text >> std::hex >> byte;) code.push_back(byte);
    return hasRawSystemCall(code, objectBytes);
  };
  // write; read; write with its arguments loaded in between; a number from a register or memory.
  CHECK(finds("b8 01 00 00 00 0f 05"));
  CHECK(finds("31 c0 0f 05"));
  CHECK(finds("48 c7 c0 01 00 00 00 48 8b 75 f0 8b 54 24 08 0f 05"));
  CHECK(finds("48 89 f8 48 89 f7 0f 05"));
  CHECK(finds("48 8b 45 f8 0f 05"));
  // gettid; futex; gettid after another number; the same bytes in a call and in a constant.
  CHECK(!finds("b8 ba 00 00 00 0f 05"));
  CHECK(!finds("b8 ca 00 00 00 31 d2 0f 05"));
  CHECK(!finds("b8 01 00 00 00 b8 ba 00 00 00 0f 05"));
  CHECK(!finds("b8 01 00 00 00 e8 0f 05 ff ff"));
  CHECK(!finds("48 8b 04 0d 0f 05 98 00") && !finds("31 c0 b8 00 00 00 e8 0f 05 fd ff"));
  // A distant global, which a small object cannot have.
  CHECK(!finds("48 8b 05 33 01 0f 05 5b", 1 << 27) && finds("b2 05 31 c0 0f 05"));
  CHECK(!finds("b8 01 00 00 00 bf 0f 05 01 00"));
}
#endif
