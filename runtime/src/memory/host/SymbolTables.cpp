#include "memory/host/SymbolTables.h"

#include "support/KeepErrno.h"
#include "support/LoadedObjects.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace looplift {
namespace {

/// Empty unless all of the entries lie in the file.
template <class T>
std::span<const T> tableIn(std::span<const char> file, std::size_t offset, std::size_t count) {
  if (offset > file.size() || count > (file.size() - offset) / sizeof(T)) return {};
  return {reinterpret_cast<const T *>(file.data() + offset), count};
}

/// A build may have replaced the file since it was loaded. Its notes hold the build's hash.
bool wasLoadedFrom(const LoadedObject &object, std::span<const char> file) {
  const auto holds = [&](std::size_t offset, const void *bytes, std::size_t count) {
    const auto part = tableIn<char>(file, offset, count);
    return part.size() == count && std::memcmp(part.data(), bytes, count) == 0;
  };
  const auto header = tableIn<ElfW(Ehdr)>(file, 0, 1);
  return !header.empty() &&
         holds(header[0].e_phoff, object.segments.data(), object.segments.size_bytes()) &&
         std::ranges::all_of(object.segments, [&](const ElfW(Phdr) & segment) {
           return segment.p_type != PT_NOTE ||
                  holds(segment.p_offset, pointerTo(object.rangeOf(segment).first),
                        segment.p_filesz);
         });
}

Interval search(const LoadedObject &object, std::span<const char> file, Address inside) {
  if (!wasLoadedFrom(object, file)) return {};
  const ElfW(Ehdr) &header = tableIn<ElfW(Ehdr)>(file, 0, 1)[0];
  Interval found;
  for (const ElfW(Shdr) &section : tableIn<ElfW(Shdr)>(file, header.e_shoff, header.e_shnum)) {
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) continue;
    for (const ElfW(Sym) &symbol :
         tableIn<ElfW(Sym)>(file, section.sh_offset, section.sh_size / sizeof(ElfW(Sym))))
      if (const Interval extent = Interval::at(object.base + symbol.st_value, symbol.st_size);
          ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && extent.contains(inside))
        found = found | extent;
  }
  return found;
}

Interval searchFileOf(const LoadedObject &object, Address inside) {
  const int file = open(object.isProgram() ? "/proc/self/exe" : object.path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const std::size_t bytes = lseek(file, 0, SEEK_END);
  void *contents = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (contents == MAP_FAILED) return {};
  const Interval found = search(object, {static_cast<const char *>(contents), bytes}, inside);
  munmap(contents, bytes);
  return found;
}

} // namespace

Interval symbolAround(Address inside) {
  // A loop that is refused for want of a size asks again each time that it runs.
  static std::array<Address, 61> failures;
  Address &failed = failures[inside % failures.size()];
  if (failed == inside) return {};
  const KeepErrno keep;
  const std::optional<LoadedObject> object = objectAround(inside);
  const Interval found = object ? searchFileOf(*object, inside) : Interval{};
  if (found.empty()) failed = inside;
  return found;
}

} // namespace looplift
