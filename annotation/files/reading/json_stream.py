"""JSON of any size, read a value at a time. The standard decoder does the parsing, since tools write a bare NaN."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from annotation.errors import Refusal, quoted
from annotation.files.rows import MAX_DEPTH, MAX_ROW_CHARACTERS, check_decoded, clean_text
from annotation.files.source import Source

BLOCK = 1 << 18
LONGEST_VALUE = 10 * MAX_ROW_CHARACTERS  # Escapes take up to six characters for one, and logs hold more than items.
MARGIN = 64  # A number or a word that ends this near to the end of a block may have been cut off.
SPACE = re.compile(r"[\s\ufeff]*")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return values


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


class JsonStream:
    def __init__(self, source: Source) -> None:
        self.source, self._stream = source, source.stream()
        self._text, self._at, self._ended = "", 0, False
        self._line, self._counted = 1, 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def refusal(self, cause: str) -> Refusal:
        return self.source.refusal(f"line {self.line}", cause)

    def peek(self) -> str:
        """The next character that is not space, or none at the end."""
        while True:
            self._at = SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if end < len(self._text) - MARGIN or not self._read_more():
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                cut_off = error.pos >= len(self._text) - MARGIN or error.msg.startswith("Unterminated")
                if not (cut_off and self._read_more()):
                    self._at = min(error.pos, len(self._text.rstrip()))
                    raise self.refusal(f"this is not valid JSON ({error.msg.removesuffix(' at')}).") from None
            except KeyError as error:
                raise self.refusal(f"an object has the key {quoted(error.args[0])} twice.") from None
            except RecursionError:
                raise self.refusal(f"values are nested past the limit of {MAX_DEPTH} deep.") from None
            except ValueError:
                raise self.refusal("a number has too many digits.") from None

    def elements(self) -> Iterator[Any]:
        return (self.value() for _ in self._within("[", "]"))

    def members(self) -> Iterator[str]:
        """Each key of an object. The caller reads or skips its value before it asks for the next."""
        for _ in self._within("{", "}"):
            if self.peek() != '"':
                raise self.refusal("this is not valid JSON (expected a name in double quotes).")
            key = self.value()
            self._take(":")
            yield key

    def skip(self, depth: int = 2) -> None:
        """Pass over a value, holding no more of it at once than lies this deep inside."""
        if depth and self.peek() in ("{", "["):
            for _ in self.members() if self.peek() == "{" else self._within("[", "]"):
                self.skip(depth - 1)
        else:
            self.value()

    def find(self, *path: str) -> bool:
        """Go to the value under these keys, if it is there."""
        for wanted in path:
            for key in self.members() if self.peek() == "{" else ():
                if key == wanted:
                    break
                self.skip()
            else:
                return False
        return True

    def _within(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, allowed: str) -> str:
        if not (found := self.peek()) or found not in allowed:
            expected = " or ".join(f"`{character}`" for character in allowed)
            raise self.refusal(f"this is not valid JSON (expected {expected}{'' if found else ', but the file ends'}).")
        self._at += 1
        return found

    def _read_more(self) -> bool:
        if self._ended:
            return False
        line, rest = self.line, self._text[self._at :]
        if len(rest) > LONGEST_VALUE:
            raise self.refusal(f"a value is over the limit of {LONGEST_VALUE:,} characters.")
        more = self._stream.read(max(BLOCK, len(rest)))
        if not more:
            self._ended = True
            return False
        if not more.isascii():
            check_decoded(self.source, more, line + rest.count("\n"))
        self._text, self._at, self._counted = rest + (clean_text(self.source, more) if "\0" in more else more), 0, 0
        return True
