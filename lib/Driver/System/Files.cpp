#include "Driver/System/Files.h"

#include "Driver/System/Error.h"
#include "Driver/System/Interrupts.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <list>

namespace looplift::driver {
namespace {

namespace fs = std::filesystem;

void checkWrite(const Path &path, std::error_code error) {
  if (error) throw Error(fmt::format("cannot write '{}': {}", path.string(), error.message()));
}

std::error_code write(const Path &path, const std::string &text) {
  std::error_code error;
  llvm::raw_fd_ostream stream(path.string(), error);
  if (error) return error;
  stream << text;
  stream.close();
  error = stream.error();
  stream.clear_error();
  return error;
}

} // namespace

std::string readFile(const Path &path) {
  const auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path.string());
  if (!buffer)
    throw Error(fmt::format("cannot read '{}': {}", path.string(), buffer.getError().message()));
  return (*buffer)->getBuffer().str();
}

void writeFiles(const std::vector<OutputFile> &files) {
  std::list<std::pair<UnfinishedFile, Path>> drafts;
  for (const auto &[path, text] : files) {
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    // A rename would replace a device such as /dev/null. A folder fails here too.
    if (fs::exists(status) && !fs::is_regular_file(status)) {
      checkWrite(path, write(path, text));
      continue;
    }
    const Path draft = fmt::format("{}.{}.tmp", path.string(), llvm::sys::Process::getProcessId());
    drafts.emplace_back(draft, path);
    const auto hold = holdInterrupts();
    checkWrite(path, write(draft, text));
  }
  const auto hold = holdInterrupts();
  for (const auto &[draft, path] : drafts) {
    std::error_code error;
    fs::rename(draft.path(), path, error);
    checkWrite(path, error);
  }
}

void flushStandardOutput() {
  // The cause of an earlier failure is lost, so meet it again.
  const bool hasFailed = std::ferror(stdout) != 0;
  if (hasFailed) std::fputc('\n', stdout);
  const int cause = std::fflush(stdout) == 0 ? 0 : errno;
  if (!hasFailed && cause == 0) return;
  std::clearerr(stdout);
  throw Error(
      fmt::format("cannot write to standard output: {}", std::strerror(cause ? cause : EIO)));
}

void printToStandardOutput(const std::string &text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  flushStandardOutput();
}

bool isSameFile(const Path &first, const Path &second) {
  std::error_code ignored;
  return fs::equivalent(first, second, ignored);
}

TemporaryFolder::TemporaryFolder() {
  const auto hold = holdInterrupts();
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("looplift", path))
    throw Error("cannot make a temporary folder: " + error.message());
  path_ = fs::absolute(path.c_str());
  addLeftover(path_, fs::file_type::directory);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  forgetLeftover(path_);
}

MemoryFile::MemoryFile(const std::string &text)
    : descriptor_(memfd_create("looplift", MFD_CLOEXEC)) {
  if (descriptor_ < 0)
    throw Error(fmt::format("cannot make a file in memory: {}", std::strerror(errno)));
  if (!text.empty()) checkWrite(path(), write(path(), text));
}

MemoryFile::~MemoryFile() { close(descriptor_); }

Path MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

void MemoryFile::becomeStandardInput() const { dup2(descriptor_, STDIN_FILENO); }

UnfinishedFile::UnfinishedFile(Path path) : path_(std::move(path)) {
  addLeftover(path_, fs::file_type::regular);
}

UnfinishedFile::~UnfinishedFile() {
  std::error_code ignored;
  if (!kept_ && fs::is_regular_file(path_, ignored)) fs::remove(path_, ignored);
  forgetLeftover(path_);
}

} // namespace looplift::driver
