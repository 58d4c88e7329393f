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

/// A file that is removed, even on a signal, unless it is kept.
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
