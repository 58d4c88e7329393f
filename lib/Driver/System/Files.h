// Reading files, and writing them whole or not at all.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace looplift::driver {

using Path = std::filesystem::path;

/// "-" is standard input.
std::string readFile(const Path &path);

struct OutputFile {
  Path path;
  std::string text;
};

/// No file is replaced until all have been written beside their places.
void writeFiles(const std::vector<OutputFile> &files);

/// Throws if any write to standard output has failed.
void flushStandardOutput();
/// Writes and flushes.
void printToStandardOutput(const std::string &text);

bool isSameFile(const Path &first, const Path &second);

/// A private folder that goes away with its owner.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  const Path &path() const { return path_; }

private:
  Path path_;
};

/// A file in memory. It holds a program's messages even if they say that the disk is full.
class MemoryFile {
public:
  explicit MemoryFile(const std::string &text = {});
  MemoryFile(const MemoryFile &) = delete;
  MemoryFile &operator=(const MemoryFile &) = delete;
  ~MemoryFile();

  Path path() const;
  std::string text() const { return readFile(path()); }
  /// For this program and those that it starts.
  void becomeStandardInput() const;

private:
  int descriptor_;
};

/// A file that is removed unless it is kept. While this lives, an interrupt removes it either way.
class UnfinishedFile {
public:
  explicit UnfinishedFile(Path path);
  UnfinishedFile(const UnfinishedFile &) = delete;
  UnfinishedFile &operator=(const UnfinishedFile &) = delete;
  ~UnfinishedFile();

  const Path &path() const { return path_; }
  void keep() { kept_ = true; }

private:
  Path path_;
  bool kept_ = false;
};

} // namespace looplift::driver
