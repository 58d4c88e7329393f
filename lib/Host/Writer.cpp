// Prints the user's files as one, with insertions made and line numbers kept.
#include "Host/Source.h"

#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <llvm/Support/Regex.h>

using namespace clang;

namespace looplift::host {
namespace {

class IncludeRecorder : public PPCallbacks {
public:
  IncludeRecorder(const SourceManager &sources, Includes &includes)
      : sources_(sources), includes_(includes) {}

  void InclusionDirective(SourceLocation hash, const Token &, StringRef, bool angled,
                          CharSourceRange name, OptionalFileEntryRef file, StringRef, StringRef,
                          const Module *, bool, SrcMgr::CharacteristicKind) override {
    waiting_ = file && !sources_.isInSystemHeader(hash);
    if (waiting_)
      includes_.push_back({CharSourceRange::getCharRange(hash, name.getEnd()),
                           file->getName().str(), FileID(), !angled});
  }

  void FileSkipped(const FileEntryRef &, const Token &, SrcMgr::CharacteristicKind) override {
    waiting_ = false;
  }

  void FileChanged(SourceLocation place, FileChangeReason reason, SrcMgr::CharacteristicKind,
                   FileID) override {
    if (reason == EnterFile && waiting_) includes_.back().entered = sources_.getFileID(place);
    waiting_ = false;
  }

private:
  const SourceManager &sources_;
  Includes &includes_;
  bool waiting_ = false;
};

std::string quoted(StringRef path) {
  std::string text = "\"";
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\' || letter == '?')
      text += {'\\', letter};
    else if (byte < ' ' || byte > '~')
      text += fmt::format("\\{:03o}", byte);
    else
      text += letter;
  }
  return text + '"';
}

class Writer {
public:
  Writer(const SourceManager &sources, const Includes &includes, const std::set<FileID> &editable)
      : sources_(sources), includes_(includes), editable_(editable),
        inlined_{sources.getMainFileID()} {}

  std::string write(std::vector<Insertion> insertions) {
    std::ranges::stable_sort(insertions, {}, [](const Insertion &insertion) {
      return std::pair(insertion.layer, ~insertion.end.offset);
    });
    for (const Insertion &insertion : insertions) {
      inlined_.insert({insertion.begin.file, insertion.end.file});
      edits_[insertion.begin].text += insertion.opening;
    }
    // What opened last closes first.
    std::ranges::stable_sort(insertions, [&](const Insertion &left, const Insertion &right) {
      return sources_.isBeforeInTranslationUnit(
          sources_.getComposedLoc(left.begin.file, left.begin.offset),
          sources_.getComposedLoc(right.begin.file, right.begin.offset));
    });
    for (const Insertion &insertion : insertions)
      edits_[insertion.end].text.insert(0, insertion.closing);
    chooseHeaders();
    writeFile(sources_.getMainFileID());
    return std::move(output_);
  }

private:
  struct Edit {
    std::string text;
    /// The directive here goes, and this header, if any, takes its place.
    bool removesDirective = false;
    FileID header;
  };

  Position positionOf(const Include &include) const {
    const auto [file, offset] = sources_.getDecomposedLoc(include.directive.getBegin());
    return {file, offset};
  }

  bool isInlinedElsewhere(const Include &include) const {
    const auto file = sources_.getFileManager().getOptionalFileRef(include.path);
    return file && llvm::any_of(inlined_, [&](FileID other) {
             return sources_.getFileEntryForID(other) == &file->getFileEntry();
           });
  }

  /// An inlined header's `#pragma once` no longer works, and neither do its relative includes.
  bool mustReplace(const Include &include) const {
    const FileID from = positionOf(include).file;
    if (!editable_.contains(from)) return false;
    const bool relative =
        include.quoted && inlined_.contains(from) && from != sources_.getMainFileID();
    if (include.entered.isInvalid()) return relative || isInlinedElsewhere(include);
    return inlined_.contains(include.entered) || (relative && editable_.contains(include.entered));
  }

  void chooseHeaders() {
    for (std::size_t known = 0; known != inlined_.size();) {
      known = inlined_.size();
      for (const Include &include : includes_) {
        if (!mustReplace(include)) continue;
        Edit &edit = edits_[positionOf(include)];
        edit.removesDirective = true;
        edit.header = include.entered;
        inlined_.insert(positionOf(include).file);
        if (include.entered.isValid()) inlined_.insert(include.entered);
      }
    }
  }

  void removePragmaOnce(FileID file) {
    static const llvm::Regex once("^[ \t]*#[ \t]*pragma[ \t]+once");
    const StringRef buffer = sources_.getBufferData(file);
    for (StringRef line : llvm::split(buffer, '\n')) {
      line.consume_front(byteOrderMark);
      if (line.contains("once") && once.match(line))
        edits_[{file, static_cast<unsigned>(line.data() - buffer.data())}].removesDirective = true;
    }
  }

  /// The line break that ends a directive, or the start of a comment that may outlast the line.
  static std::size_t endOfDirective(StringRef buffer, std::size_t offset) {
    std::size_t end = buffer.find('\n', offset);
    while (end != StringRef::npos && buffer.take_front(end).rtrim('\r').ends_with("\\"))
      end = buffer.find('\n', end + 1);
    const StringRef line = buffer.slice(offset, end);
    return offset + std::min({line.size(), line.find("/*"), line.find(" //")});
  }

  void writeLineMarker(Position next) {
    const PresumedLoc place =
        sources_.getPresumedLoc(sources_.getComposedLoc(next.file, next.offset));
    if (!output_.empty() && output_.back() != '\n') output_ += '\n';
    output_ += fmt::format("#line {} {}\n", place.getLine(), quoted(place.getFilename()));
  }

  void writeFile(FileID file) {
    if (file != sources_.getMainFileID()) removePragmaOnce(file);
    const StringRef buffer = sources_.getBufferData(file);
    unsigned done = buffer.starts_with(byteOrderMark) ? byteOrderMark.size() : 0;
    writeLineMarker({file, done});
    for (auto next = edits_.lower_bound({file, 0});
         next != edits_.end() && next->first.file == file; ++next) {
      const auto &[position, edit] = *next;
      output_ += buffer.slice(done, position.offset);
      output_ += edit.text;
      done = std::max(done, position.offset);
      if (edit.removesDirective) done = endOfDirective(buffer, done);
      if (edit.header.isValid()) {
        if (output_.back() != '\n') output_ += '\n';
        writeFile(edit.header);
      }
      if (edit.removesDirective || llvm::is_contained(edit.text, '\n') ||
          (!edit.text.empty() && buffer.substr(done).starts_with("#")))
        writeLineMarker({file, done});
    }
    output_ += buffer.substr(done);
    // The second break ends a last line that was continued.
    if (!buffer.ends_with("\n")) output_ += '\n';
    if (buffer.rtrim().ends_with("\\")) output_ += '\n';
  }

  static constexpr StringRef byteOrderMark = "\xEF\xBB\xBF";

  const SourceManager &sources_;
  const Includes &includes_;
  const std::set<FileID> &editable_;
  std::set<FileID> inlined_;
  std::map<Position, Edit> edits_;
  std::string output_;
};

} // namespace

void recordIncludes(Preprocessor &preprocessor, Includes &includes) {
  preprocessor.addPPCallbacks(
      std::make_unique<IncludeRecorder>(preprocessor.getSourceManager(), includes));
}

std::string Source::write(std::vector<Insertion> insertions) const {
  return Writer(sources_, includes_, editable_).write(std::move(insertions));
}

} // namespace looplift::host
