#include "Driver/Compiler/Device.h"

#include "Driver/System/Error.h"
#include "Driver/System/Installation.h"
#include "Driver/System/Interrupts.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace looplift::driver {
namespace {

namespace fs = std::filesystem;

bool fuses(const CompilerOptions &options, const CompilerArguments &arguments) {
  const Words choices = arguments.matching({"-ffp-contract=*"});
  return options.fuses() && (choices.empty() || choices.back() != "-ffp-contract=off");
}

Words cudaCommand(const CompilerOptions &options, const CompilerArguments &arguments) {
  // The two diagnostics are calls of host functions and uses of long double in device code, which
  // nvcc would otherwise compile to something else. Users cannot act on unused generated names.
  Words command = {
      nvccOf(options),   "-O3", "-std=c++17", "-diag-error=20011,20208", "-diag-suppress=177,550",
      "-Xcompiler=-fPIC"};
  // One pass through the front end gives both PTX for any supported GPU and code for sm_90.
  if (options.architectures.empty())
    append(command, {"-arch=compute_75", "-code=compute_75,sm_90"});
  for (const std::string &architecture : options.architectures)
    command.push_back(
        fmt::format("-gencode=arch=compute_{0},code=[compute_{0},sm_{0}]", architecture.substr(3)));
  if (!fuses(options, arguments)) command.emplace_back("-fmad=false");
  const Words debugging =
      arguments.matching({"-g", "-g0", "-g1", "-g2", "-g3", "-ggdb*", "-gdwarf*"});
  if (!debugging.empty() && debugging.back() != "-g0") command.emplace_back("-lineinfo");
  return command;
}

Words emulatedCommand(const CompilerOptions &options, const CompilerArguments &arguments) {
  Words command = {options.hostCompiler, "-std=c++17", "-fPIC"};
  // Only flags that leave the meaning alone, since CUDA kernels get none of the user's.
  for (const std::string &level : arguments.matching({"-O*"}))
    command.push_back(level == "-Ofast" ? "-O3" : level);
  append(command,
         arguments.matching({"-g", "-g0", "-g1", "-g2", "-g3", "-ggdb*", "-gdwarf*", "-fsanitize*",
                             "-fno-sanitize*", "-fno-omit-frame-pointer", "--sysroot*", "-B*"}));
  if (!fuses(options, arguments)) command.emplace_back("-ffp-contract=off");
  append(command, {"-x", "c++"});
  return command;
}

/// Empty where the toolkit is in the linker's own folders, as Debian's is.
Words cudaLibraryFolder(const CompilerOptions &options) {
  const Path toolkit = fs::weakly_canonical(nvccOf(options)).parent_path().parent_path();
  // The last serves where nvcc is a script outside its toolkit.
  for (const Path &folder : {toolkit / "lib64", toolkit / "lib", builtWithCudaLibraries()})
    if (fs::exists(folder / "libcudart_static.a")) return {"-L" + folder.string()};
  return {};
}

} // namespace

Path nvccOf(const CompilerOptions &options) {
  return options.nvcc.empty() ? defaultNvcc() : Path(options.nvcc);
}

Path linkToHeaders(const Path &folder) {
  Path link = folder / "include";
  const auto hold = holdInterrupts();
  if (!std::filesystem::is_symlink(link))
    std::filesystem::create_directory_symlink(isolatedRuntimeHeaders(), link);
  return link;
}

std::string runtimeRequirement() {
  // The runtime's Versions.cpp defines this. No linker discards an initialiser as unused.
  return R"(
asm(".pushsection .init_array, \"aw\"\n.balign 8\n"
    ".dc.a \"this_object_must_be_linked_with_looplift-cc\"\n.popsection");
)";
}

bool linksStatically(const CompilerArguments &arguments) {
  return arguments.has({"-static", "-static-pie"});
}

bool needsNvidiaDriver(const Path &program) {
  return fs::is_regular_file(program) && readFile(program).find(".nv_fatbin") != std::string::npos;
}

Words withSharedCLibrary(const Words &link) {
  const Words cLibrary = {"-lc", "-lm", "-lpthread", "-ldl", "-lrt", "-lresolv", "-lutil", "-lanl"};
  Words words;
  for (auto word = link.begin(); word != link.end(); ++word) {
    const std::string whole = *word == "-l" && word + 1 != link.end() ? "-l" + *++word : *word;
    if (whole == "-static" || whole == "-static-pie")
      append(words,
             {whole == "-static-pie" ? "-pie" : "-no-pie", "-static-libgcc", "-static-libstdc++"});
    else if (whole.starts_with("-l") && std::ranges::count(cLibrary, whole) == 0)
      append(words, {"-Wl,--push-state,-Bstatic", whole, "-Wl,--pop-state"});
    else
      words.push_back(whole);
  }
  return words;
}

Words kernelCompilerCommand(const CompilerOptions &options, const CompilerArguments &arguments) {
  return options.isEmulated() ? emulatedCommand(options, arguments)
                              : cudaCommand(options, arguments);
}

Words runtimeLinkWords(const CompilerOptions &options, const CompilerArguments &arguments,
                       Language linker) {
  const Path folder = runtimeLibraries();
  const bool isShared = arguments.has({"-shared"});
  const Path library =
      folder / fmt::format("liblooplift-{}.{}", options.device, isShared ? "so" : "a");
  if (!fs::exists(library))
    throw Error(fmt::format("this looplift has no runtime for the {} device: '{}' is missing",
                            options.device, library.string()));

  // Paths go through -Xlinker, since -Wl would split them at commas.
  Words words = {"-Wl,--push-state"};
  // A process must have one runtime. Shared libraries all use the shared one, and a program exports
  // what it holds of the static one, so that those parts stand in for the shared one's.
  const bool isStatic = linksStatically(arguments);
  if (isShared)
    append(words, {"-Xlinker", "-rpath", "-Xlinker", folder});
  else if (!isStatic)
    append(words, {"-Xlinker", "--dynamic-list=" + (folder / "looplift-exports.list").string()});
  // Clang links a sanitizer's allocator into the program.
  const bool mayHoldAllocator = !isShared && (isStatic || arguments.has({"-fsanitize=*"}));
  std::istringstream wraps(readFile(folder / "looplift-wrap.rsp") +
                           (mayHoldAllocator ? readFile(folder / "looplift-wrap-static.rsp") : ""));
  for (std::string wrap; wraps >> wrap;) words.push_back("-Wl," + wrap);
  append(words, {library, "-Wl,--as-needed"});
  if (!options.isEmulated()) {
    append(words, cudaLibraryFolder(options));
    append(words, {"-lcudart_static", "-lrt"});
  }
  if (linker == Language::C) append(words, {"-lstdc++", "-lm"});
  append(words, {"-ldl", "-lpthread", "-Wl,--pop-state"});
  return words;
}

} // namespace looplift::driver
