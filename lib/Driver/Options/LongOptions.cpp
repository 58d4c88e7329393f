#include "Driver/Options/LongOptions.h"

#include <clang/Options/Options.h>
#include <llvm/Option/OptTable.h>

#include <algorithm>

namespace looplift::driver {
namespace {

enum class Value {
  None,
  /// After `=` or in the next word. The short spelling has it in the next word.
  Separate,
  /// The same, but the short spelling has it in the same word.
  Joined,
  /// After `=`, if at all.
  Optional,
};

struct Alias {
  std::string_view name;
  std::string_view shortName;
  Value value = Value::None;
};

// Clang's table of options has most of these, but gives some of them other meanings.
constexpr Alias aliases[] = {
    {"--all-warnings", "-Wall"},
    {"--ansi", "-ansi"},
    {"--assemble", "-S"},
    {"--assert", "-A", Value::Separate},
    {"--comments", "-C"},
    {"--comments-in-macros", "-CC"},
    {"--compile", "-c"},
    {"--debug", "-g", Value::Optional},
    {"--define-macro", "-D", Value::Joined},
    {"--dependencies", "-M"},
    {"--dump", "-d", Value::Joined},
    {"--dumpbase", "-dumpbase", Value::Separate},
    {"--dumpbase-ext", "-dumpbase-ext", Value::Separate},
    {"--dumpdir", "-dumpdir", Value::Separate},
    {"--entry", "-e", Value::Separate},
    {"--extra-warnings", "-Wextra"},
    {"--for-assembler", "-Xassembler", Value::Separate},
    {"--for-linker", "-Xlinker", Value::Separate},
    {"--force-link", "-u", Value::Separate},
    {"--imacros", "-imacros", Value::Separate},
    {"--include", "-include", Value::Separate},
    {"--include-barrier", "-I-"},
    {"--include-directory", "-I", Value::Separate},
    {"--include-directory-after", "-idirafter", Value::Separate},
    {"--include-prefix", "-iprefix", Value::Separate},
    {"--include-with-prefix", "-iwithprefix", Value::Separate},
    {"--include-with-prefix-after", "-iwithprefix", Value::Separate},
    {"--include-with-prefix-before", "-iwithprefixbefore", Value::Separate},
    {"--language", "-x", Value::Separate},
    {"--library-directory", "-L", Value::Separate},
    {"--machine", "-m", Value::Joined},
    {"--no-line-commands", "-P"},
    {"--no-standard-includes", "-nostdinc"},
    {"--no-standard-libraries", "-nostdlib"},
    {"--no-warnings", "-w"},
    {"--optimize", "-O", Value::Optional},
    {"--output", "-o", Value::Separate},
    {"--pedantic", "-pedantic"},
    {"--pedantic-errors", "-pedantic-errors"},
    {"--pie", "-pie"},
    {"--pipe", "-pipe"},
    {"--prefix", "-B", Value::Separate},
    {"--preprocess", "-E"},
    {"--print-file-name", "-print-file-name=", Value::Joined},
    {"--print-missing-file-dependencies", "-MG"},
    {"--print-prog-name", "-print-prog-name=", Value::Joined},
    {"--profile", "-p"},
    {"--save-temps", "-save-temps"},
    {"--shared", "-shared"},
    {"--specs", "-specs=", Value::Joined},
    {"--static", "-static"},
    {"--static-pie", "-static-pie"},
    {"--std", "-std=", Value::Joined},
    {"--symbolic", "-symbolic"},
    {"--trace-includes", "-H"},
    {"--traditional-cpp", "-traditional-cpp"},
    {"--trigraphs", "-trigraphs"},
    {"--undefine-macro", "-U", Value::Joined},
    {"--user-dependencies", "-MM"},
    {"--verbose", "-v"},
    {"--write-dependencies", "-MD"},
    {"--write-user-dependencies", "-MMD"},
};

const Alias *aliasNamed(std::string_view name) {
  const Alias *alias = std::ranges::find(aliases, name, &Alias::name);
  return alias == std::end(aliases) ? nullptr : alias;
}

bool isKnownToClang(const std::string &option) {
  std::string spelling;
  return clang::getDriverOptTable().findExact(option, spelling);
}

/// GCC reads any other `--name` as `-fname`. Clang has long options of its own, which must stay.
std::string withShortPrefix(const std::string &word) {
  llvm::StringRef rest = word;
  if (rest.consume_front("--machine-")) return "-m" + rest.str();
  if (rest.consume_front("--warn-")) return "-W" + rest.str();
  const std::string feature = "-f" + word.substr(2);
  return isKnownToClang(feature) && !isKnownToClang(word) ? feature : word;
}

} // namespace

bool isLongOptionBeforeValue(std::string_view word) {
  const Alias *alias = aliasNamed(word);
  return alias && (alias->value == Value::Separate || alias->value == Value::Joined);
}

Words withShortSpelling(const Words &option) {
  if (!option[0].starts_with("--")) return option;
  const auto [name, joinedValue] = llvm::StringRef(option[0]).split('=');
  const Alias *alias = aliasNamed(name);
  if (!alias) return option.size() > 1 ? option : Words{withShortPrefix(option[0])};
  const std::string shortName(alias->shortName);
  const std::string value = option.size() > 1 ? option[1] : joinedValue.str();
  if (alias->value == Value::Separate) return {shortName, value};
  return alias->value == Value::None && !value.empty() ? option : Words{shortName + value};
}

} // namespace looplift::driver
