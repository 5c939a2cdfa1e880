"""The syntax of Godot's text files: sections with a heading in brackets, each followed by properties."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import SceneError
from ..limits import MAX_NESTING

_BLANK = re.compile(r"(?:\s+|;[^\n]*)*+")
_STRING = re.compile(r'[&^@]?"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|-inf\b")
_NUMBERS = re.compile(r"([-+\d.eE,\s]++)\)")
_WORD = re.compile(r"\w+")
_KEY = re.compile(r'[^\s="\[\]][^="\n]*+')
_TYPE_ARGUMENTS = re.compile(r"\[[^\[\]]*+]")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_CONSTANTS = {"true": True, "false": False, "null": None, "nil": None}
_CONSTANTS |= {"inf": float("inf"), "inf_neg": float("-inf"), "nan": float("nan")}


@dataclass(eq=False, repr=False)
class Call:
    """A value written like a constructor, such as `Vector2(1, 2)`. Nothing is ever called."""

    name: str
    arguments: list[Any]
    file: Path

    def __repr__(self) -> str:
        return f"{self.name}(...) of {len(self.arguments)} values"


@dataclass
class Section:
    """A heading such as `[node name="Gate"]`, with the properties below it."""

    tag: str
    line: int
    heading: dict[str, Any] = field(default_factory=dict)
    properties: dict[str, Any] = field(default_factory=dict)


def parse_sections(text: str, path: Path) -> list[Section]:
    """The sections of a `.tscn` or `.tres` file. All numbers come as floats."""
    return _Parser(text, path).sections()


class _Parser:
    def __init__(self, text: str, path: Path) -> None:
        self.text, self.path, self.at = text, path, 0

    def sections(self) -> list[Section]:
        sections: list[Section] = []
        line, counted = 1, 0
        while self._skip_blank() < len(self.text):
            if self._accept("["):
                line, counted = line + self.text.count("\n", counted, self.at), self.at
                sections.append(Section(self._require(_WORD, "a section's name")[0], line))
                while not self._accept("]"):
                    key = self._require(_WORD, "a key or ']'")[0]
                    self._expect("=")
                    sections[-1].heading[key] = self._value(0)
            elif sections:
                quoted = self._match(_STRING)
                key = _unescaped(quoted[1]) if quoted else self._require(_KEY, "a property")[0].strip()
                self._expect("=")
                sections[-1].properties[key] = self._value(0)
            else:
                raise self._error("a heading such as [gd_scene format=3]")
        return sections

    def _value(self, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise SceneError(self.path, self._line(), f"values are nested more than {MAX_NESTING} deep")
        if found := self._match(_NUMBER):
            return float(found[0])
        if found := self._match(_STRING):
            return _unescaped(found[1])
        if self._accept("["):
            return self._values("]", depth)
        if self._accept("{"):
            # Keys may be of any type, so a dictionary with others than text stays a flat list of pairs.
            flat = self._values("}", depth)
            plain = len(flat) % 2 == 0 and all(isinstance(key, str) for key in flat[::2])
            return dict(zip(flat[::2], flat[1::2], strict=True)) if plain else flat
        word = self._require(_WORD, "a value")[0]
        return _CONSTANTS[word] if word in _CONSTANTS else self._call(word, depth)

    def _call(self, name: str, depth: int) -> Any:
        if name in ("Array", "Dictionary") and self._match(_TYPE_ARGUMENTS):
            self._expect("(")
            content = self._value(depth + 1)
            self._expect(")")
            return content
        if name.isidentifier() and depth > 0 and self.text.startswith(",", self.at):
            return name  # The class in Object(InputEventKey, ...).
        self._expect("(")
        if found := _NUMBERS.match(self.text, self.at):
            try:  # Packed arrays can be long, so plain numbers are read in one go.
                numbers = [float(item) for item in found[1].split(",")]
            except ValueError:
                pass
            else:
                self.at = found.end()
                return Call(name, numbers, self.path)
        return Call(name, self._values(")", depth), self.path)

    def _values(self, closer: str, depth: int) -> list[Any]:
        values = []
        while not self._accept(closer):
            values.append(self._value(depth + 1))
            if not (self._accept(",") or self._accept(":") or self.text.startswith(closer, self.at)):
                raise self._error(f"',' or '{closer}'")
        return values

    def _skip_blank(self) -> int:
        if blank := _BLANK.match(self.text, self.at):
            self.at = blank.end()
        return self.at

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self._skip_blank()):
            self.at = found.end()
        return found

    def _require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if found := self._match(pattern):
            return found
        raise self._error(what)

    def _accept(self, mark: str) -> bool:
        found = self.text.startswith(mark, self._skip_blank())
        self.at += found
        return found

    def _expect(self, mark: str) -> None:
        if not self._accept(mark):
            raise self._error(repr(mark))

    def _line(self) -> str:
        return "line " + str(self.text.count("\n", 0, self.at) + 1)

    def _error(self, expected: str) -> SceneError:
        found = self.text[self.at : self.at + 20].partition("\n")[0]
        return SceneError(
            self.path,
            self._line(),
            f"expected {expected}, but " + (f"found {found!r}" if found else "the file ends"),
        )


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)

    return _ESCAPE.sub(character, text)
