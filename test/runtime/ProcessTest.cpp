// What the environment variables do to a whole process.
#include "Bodies.h"
#include "Harness.h"
#include "looplift/host.h"
#include "memory/host/Pages.h"

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

using namespace looplift;
using namespace looplift::test;

namespace {

/// Runs a case with `variable` naming a file, and returns what was written there.
std::string report(const char *name, const std::string &variable, std::vector<std::string> others,
                   const char *expectedError = "") {
  const std::string path = "report of " + std::to_string(getpid()) + ".json";
  others.push_back(variable + "=" + path);
  const Outcome outcome = runProcess(name, others);
  CHECK(outcome.status == 0 && outcome.says(expectedError));
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  std::filesystem::remove(path);
  setContext(text);
  return text;
}

bool has(const std::string &text, const char *part) { return text.find(part) != std::string::npos; }

} // namespace

TEST(Child, changesDirectory) { CHECK(chdir("/") == 0); }

TEST(Child, addsTwice) {
  std::vector<long> array(1000);
  add(array.data(), array.data(), 1, 0, 1000);
  add(array.data(), array.data(), 1, 0, 1000);
  CHECK(array[999] == 2);
}

TEST(Child, weighsWork) {
  std::vector<long> array(1000);
  const auto run = [&](double work) {
    return tryAdd(array.data(), array.data(), 1, 0, 1000, {work});
  };
  for (int repeat = 0; repeat < 1000; ++repeat) CHECK(!run(1000));
  CHECK(looplift_started == 0);
  // Work that is too little for start-up pays for it by being repeated.
  int onHost = 0;
  for (; !run(1e8); usleep(1000)) CHECK(++onHost < 20000);
  CHECK(onHost > 0 && run(1e8));
}

TEST(Child, fillsTemporaries) {
  constexpr long length = 100000;
  std::vector<long> total(length);
  CHECK(tryAdd(total.data(), total.data(), 0, 0, length, {1e11}));
  unsigned long guardsLifted = 0;
  for (int step = 0; step < 100; ++step) {
    if (step == 2) {
      takeCounts();
      guardsLifted = pages::generation();
    }
    const std::unique_ptr<long[]> temporary(new long[length]);
    // Too little work for a launch, but for where its results are wanted.
    if (!tryAdd(temporary.get(), temporary.get(), 0, 0, length, {1}))
      std::fill_n(temporary.get(), length, 0);
    CHECK(tryAdd(temporary.get(), total.data(), 1, 0, length, {1e9}));
    CHECK(tryAdd(total.data(), temporary.get(), 0, 0, length, {1e9}));
  }
  CHECK(pages::generation() == guardsLifted);
  const Counts counts = takeCounts();
  CHECK(counts.hostFallbacks == 0 && counts.bytesToDevice == 0 && total[length - 1] == 100);
}

TEST(Child, timesTheHost) {
  // By its stated work the loop would need a hundred thousand runs to pay for start-up.
  std::vector<long> array(1000);
  for (int onHost = 0; !tryAdd(array.data(), array.data(), 1, 0, 1000, {3e4}); ++onHost) {
    CHECK(onHost < 1000);
    LOOPLIFT_BEGIN;
    usleep(20000);
    LOOPLIFT_END;
  }
}

namespace {

constexpr long longInput = 1 << 20;

/// Starts the device in the background, and returns before a loop has run on it.
void wantOnDevice(long *to, const long *from) {
  for (int repeat = 0; repeat < 2; ++repeat) CHECK(!tryAdd(to, from, 1, 0, longInput, {8e8}));
}

} // namespace

TEST(Child, uploadsWhileTheHostWorks) {
  std::vector<long> input(longInput, 5);
  std::vector<long> output(longInput);
  wantOnDevice(output.data(), input.data());
  int waits = 0;
  for (std::size_t bytes = 0; bytes < longInput * sizeof(long); usleep(1000)) {
    CHECK(++waits < 30000);
    bytes += takeCounts().bytesToDevice;
  }
  input[7] = 9;
  CHECK(tryAdd(output.data(), input.data(), 1, 0, longInput));
  CHECK(takeCounts().bytesToDevice < longInput * sizeof(long) / 2);
  CHECK(output[6] == 6 && output[7] == 10 && output.back() == 6);
}

TEST(Child, freesWhatIsToBeUploaded) {
  std::vector<long> output(longInput);
  wantOnDevice(output.data(), std::vector<long>(longInput, 5).data());
  for (long round = 0; round < 20; ++round) {
    const std::vector<long> input(longInput, round);
    CHECK(tryAdd(output.data(), input.data(), 1, 0, longInput));
    CHECK(output.front() == round + 1 && output.back() == round + 1);
  }
}

TEST(Child, exitsDuringAnUpload) {
  static std::vector<long> input(longInput);
  static std::vector<long> output(longInput);
  wantOnDevice(output.data(), input.data());
}

TEST(Child, exitsWhileTheDeviceStarts) {
  std::vector<long> array(1000);
  for (int repeat = 0; repeat < 2; ++repeat)
    CHECK(!tryAdd(array.data(), array.data(), 1, 0, 1000, {8e8}));
}

TEST(Child, overruns) {
  std::vector<long> array(1000);
  Region region(site);
  long *pointer = array.data();
  region.uses(pointer, "samples", Reads, {{1, 0, 1001}});
  CHECK(region.start({1}));
}

TEST(Child, scattersOutside) {
  std::vector<long> array(1000);
  for (const long index : {-2, 999, 1003}) {
    Region region(site);
    long *pointer = array.data();
    region.uses(pointer, "bins", Reads | Writes, {Dimension(1)});
    CHECK(region.start({1}));
    increase(region, pointer, 1, index, index + 1);
  }
}

TEST(Child, forks) {
  std::vector<long> array(1000);
  add(array.data(), array.data(), 1, 0, 1000);
  const pid_t child = fork();
  add(array.data(), array.data(), 1, 0, 1000);
  CHECK(array[999] == 2);
  if (child == 0) std::exit(0);
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

TEST(Process, writesStatisticsWithNoLaunch) {
  CHECK(report("Child.changesDirectory", "LOOPLIFT_STATS", {}) ==
        R"({"kernels": 0, "library_calls": 0, "bytes_to_device": 0, "bytes_to_host": 0, )"
        R"("host_fallbacks": 0, "graph_launches": 0})"
        "\n");
}

TEST(Process, countsWhereLoopsRan) {
  CHECK(has(report("Child.addsTwice", "LOOPLIFT_STATS", {}),
            R"(2, "library_calls": 0, "bytes_to_device": 8000, "bytes_to_host": 3904)"));
  for (const char *keepsHome : {"LOOPLIFT_OFFLOAD=never", "LOOPLIFT_MEMORY_LIMIT=0"})
    CHECK(has(report("Child.addsTwice", "LOOPLIFT_STATS", {keepsHome}), R"("host_fallbacks": 2)"));
}

TEST(Process, bringsResultsHomeAtOnceIfEager) {
  CHECK(has(report("Child.addsTwice", "LOOPLIFT_STATS", {"LOOPLIFT_MIRRORS=eager"}),
            R"(2, "library_calls": 0, "bytes_to_device": 8000, "bytes_to_host": 16000)"));
}

TEST(Process, offloadsOnlyWhatPays) {
  CHECK(runProcess("Child.weighsWork", {"LOOPLIFT_OFFLOAD=auto"}).status == 0);
  CHECK(runProcess("Child.fillsTemporaries", {"LOOPLIFT_OFFLOAD=auto"}).status == 0);
}

TEST(Process, learnsHowSlowTheHostIs) {
  CHECK(runProcess("Child.timesTheHost", {"LOOPLIFT_OFFLOAD=auto"}).status == 0);
}

TEST(Process, waitsAtExitForTheDeviceToStart) {
  const Outcome outcome =
      runProcess("Child.exitsWhileTheDeviceStarts", {"LOOPLIFT_OFFLOAD=auto", "LOOPLIFT_DEBUG=1"});
  CHECK(outcome.status == 0 && outcome.says("start the device in the background"));
}

TEST(Process, uploadsInTheBackground) {
  for (const char *name : {"Child.uploadsWhileTheHostWorks", "Child.freesWhatIsToBeUploaded",
                           "Child.exitsDuringAnUpload"}) {
    const Outcome outcome = runProcess(name, {"LOOPLIFT_OFFLOAD=auto", "LOOPLIFT_DEBUG=1"});
    setContext(name + outcome.errors);
    CHECK(outcome.status == 0 && outcome.says("upload in the background"));
  }
}

TEST(Process, namesAnArrayThatIsTooShort) {
  CHECK(
      runProcess("Child.overruns", {"LOOPLIFT_DEBUG=1"})
          .says(
              "test.c:7: warning: the loop reaches bytes 0 to 8007 of the allocation of samples"));
  CHECK(runProcess("Child.overruns", {}).errors.empty());
}

TEST(Process, namesAnArrayThatAnIndexMisses) {
  const Outcome outcome = runProcess("Child.scattersOutside", {"LOOPLIFT_DEBUG=1"});
  CHECK(outcome.says("wrote to byte -16 of the allocation of bins, which has 8000") &&
        outcome.says("wrote to byte 8024 of") && !outcome.says("byte 7992"));
}

TEST(Process, leavesAForkedChildOnTheHost) {
  CHECK(has(report("Child.forks", "LOOPLIFT_STATS", {}), R"("kernels": 2)"));
}

TEST(Process, namesBadVariables) {
  for (const std::string bad :
       {"LOOPLIFT_OFFLOAD=yes", "LOOPLIFT_DEBUG=2", "LOOPLIFT_VERIFY=on", "LOOPLIFT_MIRRORS=lazy",
        "LOOPLIFT_MEMORY_LIMIT=1G", "LOOPLIFT_MEMORY_LIMIT=-1",
        "LOOPLIFT_MEMORY_LIMIT=99999999999999999999", "LOOPLIFT_STATS=no such folder/stats.json",
        "LOOPLIFT_PROFILE=."}) {
    const Outcome outcome = runProcess("Child.changesDirectory", {bad});
    CHECK(outcome.status == 1 && outcome.says(bad.substr(0, bad.find('=')).c_str()));
  }
}

TEST(Process, tracesWithSourceLines) {
  const Outcome outcome = runProcess("Child.addsTwice", {"LOOPLIFT_DEBUG=1"});
  CHECK(outcome.status == 0 && outcome.says(".c:12: launch add") &&
        outcome.says(".c:12: copy 8000 bytes of output to the device"));
}

TEST(Process, profiles) {
  const std::string timeline = report("Child.addsTwice", "LOOPLIFT_PROFILE", {},
                                      " 2              0  kernel        add \"\xe9\".c:12: add\n");
  CHECK(has(timeline, R"({"ph": "X", "name": "add", "cat": "kernel")"));
  CHECK(has(timeline, R"({"source": "add \u0022\u00e9\u0022.c:12", "bytes": 8000})"));
  CHECK(has(timeline, R"({"source": "in addsTwice", "bytes": 3904})"));
}
