"""A file that a user gave us."""

import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO

import chardet

from annotation.errors import Refusal, quoted

MEGABYTE = 1_000_000
# The last four are hard to tell apart, so are not read unless named. Listing them keeps them from passing for 1252.
ENCODINGS = ["ascii", "utf-8", "utf-16", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]
IF_WRONG = "If its letters look wrong, save it as UTF-8 and replace what it brought."


class _Borrowed(io.TextIOWrapper):
    """Leaves its bytes open, to be read again."""

    def close(self) -> None:
        pass


@dataclass
class Source:
    name: str
    content: str | IO[bytes]  # text, or bytes that can be read more than once
    encoding: str = ""  # where the user has named one
    notices: list[str] = field(default_factory=list)

    def refusal(self, place: str, cause: str) -> Refusal:
        return Refusal(f"{self.name}, {place}: {cause}")

    def notice(self, sentence: str) -> None:
        if sentence not in self.notices:
            self.notices.append(sentence)

    @cached_property
    def _bytes(self) -> IO[bytes]:
        return io.BytesIO(self.content.encode(errors="replace")) if isinstance(self.content, str) else self.content

    @cached_property
    def size(self) -> int:
        return self._bytes.seek(0, io.SEEK_END)

    @property
    def position(self) -> int:
        """How many bytes the reader has come."""
        return self._bytes.tell()

    def check_size(self, limit_mb: int) -> None:
        if self.size > limit_mb * MEGABYTE:
            raise Refusal(f"{self.name}: the file is larger than the limit of {limit_mb:,} MB.")

    def binary(self) -> IO[bytes]:
        self._bytes.seek(0)
        return self._bytes

    def stream(self, *, newline: str | None = None) -> IO[str]:
        """The text from its start. Bytes that its encoding does not allow come out as lone surrogates."""
        try:
            encoding = self.encoding or self._detected
            stream = _Borrowed(self.binary(), encoding, errors="surrogateescape", newline=newline)
            marked = stream.read(1) == "\ufeff"
        except (LookupError, ValueError):
            raise Refusal(f"{self.name}: it cannot be read in an encoding named {quoted(self.encoding)}.") from None
        stream.seek(0)
        stream.read(marked)
        return stream

    @cached_property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else self.stream(newline="").read()

    @cached_property
    def _detected(self) -> str:
        start = self.binary().read(MEGABYTE)
        guess = chardet.detect(start, max_bytes=MEGABYTE, include_encodings=ENCODINGS, no_match_encoding=None)
        if (found := guess["encoding"]) == "Windows-1252":
            self.notice(f"{self.name} is not UTF-8, and was read as Windows-1252. {IF_WRONG}")
        return found if found in ("Windows-1252", "UTF-16") else "utf-8"


def read_source(name: str, file: IO[bytes], *, limit_mb: int) -> Source:
    """A small file, which is held in memory."""
    source = Source(name, io.BytesIO(file.read(limit_mb * MEGABYTE + 1)))
    source.check_size(limit_mb)
    return source
