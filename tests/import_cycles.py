"""Fails if the files of a crate in host/ import each other in a circle.

An import counts for the file that defines the item, also when it comes through a re-export.
Unit tests are left out.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

RustPath = tuple[str, ...]

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|r#".*?"#|'(?:[^'\\]|\\.)'|"(?:[^"\\]|\\.)*["]""", re.DOTALL
)
UNIT_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod tests \{.*", re.DOTALL | re.MULTILINE)
INLINE_MODULE_GLOB = re.compile(r"^ +use super::\*;", re.MULTILINE)
USE = re.compile(r"\buse\s+([\w:{}*,\s]+);")
QUALIFIED_NAME = re.compile(r"(?<![\w:])[a-z_]\w*(?:::\w+)+")


@dataclass
class Module:
    file: Path
    #: What each name that `use` brings in stands for.
    aliases: dict[str, RustPath] = field(default_factory=dict)
    globs: list[RustPath] = field(default_factory=list)
    paths: list[RustPath] = field(default_factory=list)


def flatten(tree: str) -> Iterator[str]:
    """Turns `a::{b, c::{d, e}}` into `a::b`, `a::c::d` and `a::c::e`."""
    innermost = re.compile(r"([\w:]*)\{([^{}]*)\}")
    while match := innermost.search(tree):
        items = (match[1] + item.strip() for item in match[2].split(",") if item.strip())
        tree = tree[: match.start()] + ",".join(items) + tree[match.end() :]
    return (path.strip() for path in tree.split(","))


def read_module(file: Path) -> Module:
    code = UNIT_TESTS.sub("", COMMENT_OR_LITERAL.sub("", file.read_text()))
    code = INLINE_MODULE_GLOB.sub("", code)
    rest = USE.sub("", code)
    module = Module(file)
    for imported in (path for tree in USE.findall(code) for path in flatten(tree)):
        text, _, alias = imported.partition(" as ")
        path = tuple(text.removesuffix("::self").split("::"))
        if path[-1] == "*":
            module.globs.append(path[:-1])
        else:
            module.aliases[alias or path[-1]] = path
    module.paths = [*module.aliases.values(), *module.globs]
    module.paths += [tuple(name.split("::")) for name in QUALIFIED_NAME.findall(rest)]
    return module


class Crate:
    def __init__(self, source: Path) -> None:
        self.modules: dict[RustPath, Module] = {}
        for file in sorted(source.rglob("*.rs")):
            parts = file.relative_to(source).with_suffix("").parts
            if parts[-1] != "tests":
                self.modules[parts[:-1] if parts[-1] in ("lib", "main", "mod") else parts] = (
                    read_module(file)
                )

    def home(self, start: RustPath, path: RustPath, is_local: bool = False) -> RustPath | None:
        """The module that defines what `path` means in `start`. None if another crate does."""
        if not path:
            return start
        name, rest, module = path[0], path[1:], self.modules[start]
        keywords = {"crate": (), "self": start, "super": start[:-1]}
        if name in keywords:
            return self.home(keywords[name], rest, is_local=True)
        if (*start, name) in self.modules:
            return self.home((*start, name), rest, is_local=True)
        alias = module.aliases.get(name)
        if alias and alias[0] != name:
            return self.home(start, alias + rest)
        return start if is_local else None

    def imports(self) -> dict[Path, set[Path]]:
        graph = {}
        for name, module in self.modules.items():
            homes = {self.home(name, path) for path in module.paths} - {name}
            graph[module.file] = {self.modules[home].file for home in homes if home is not None}
        return graph


def main() -> int:
    failed = False
    for source in sorted(Path(sys.argv[1]).glob("*/src")):
        try:
            TopologicalSorter(Crate(source).imports()).prepare()
        except CycleError as error:
            circle = " -> ".join(str(file) for file in reversed(error.args[1]))
            print(f"error: these files import each other: {circle}", file=sys.stderr)
            print("Move what they share into a file of its own.", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
