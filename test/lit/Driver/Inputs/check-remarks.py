"""Each name of a remark has an entry in remarks.md, whose example gets that remark."""

import re
import subprocess
import sys
from pathlib import Path

root = Path(sys.argv[1])
entries = dict(re.findall(r"^### (\S+)\n(.*?)(?=^##)", (root / "docs/remarks.md").read_text(),
                          re.MULTILINE | re.DOTALL))
sources = "".join(file.read_text() for file in (root / "lib").rglob("*.cpp"))
before = r"(?:refuse\(|[Rr]efusal(?: =)? ?\{|note\(|Remark::Kind::\w+,)"
names = set(re.findall(before + r'\s*"([a-z-]+)"[,}]', sources))
problems = [f"{name} has no entry" for name in sorted(names - set(entries))]
assert len(names) > 25, names

for name, entry in entries.items():
    language, code = re.search(r"```(c|cpp)\n(.*?)```", entry, re.DOTALL).groups()
    file = Path(f"{name}.{language}")
    file.write_text(code)
    options = re.findall(r"^// With (--\S+)", code)
    flags = ["-fopenmp", *re.findall(r"^// With (-\w\S*)", code)]
    flags += ["-D_GLIBCXX_USE_TBB_PAR_BACKEND=0"]
    command = (["looplift-cc", "--looplift-device=emulated", "-c", file, *flags]
               if name == "untranslated-file"
               else ["looplift", "--explain", "--links-later", *options, file, "--", *flags])
    output = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    if f"[{name}]" not in output:
        problems.append(f"the example of {name} gets:\n{output}")
sys.exit("\n".join(problems) or None)
