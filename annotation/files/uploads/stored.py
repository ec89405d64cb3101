"""An upload's files, and what has been settled about them, as the database holds them."""

import io
from collections.abc import Sequence
from typing import Any

from annotation.errors import Refusal
from annotation.files.importing.mapping import Mapping, Plain, Words
from annotation.files.importing.options import Plan
from annotation.files.importing.preview import Preview
from annotation.files.importing.survey import Survey
from annotation.files.source import Source
from annotation.models import Upload

PART_BYTES = 1 << 20


class StoredFile(Plain):
    name: str
    size: int
    mapping: Mapping
    preview: Preview | None = None  # for the pages


class Details(Plain):
    files: list[StoredFile]
    words: Words = Words()
    survey: Survey | None = None
    columns: list[str] = []  # see `Plan`
    raters: list[str] = []
    dry_run: bool = False

    @classmethod
    def of(cls, upload: Upload) -> "Details":
        return cls.model_validate_json(upload.details)

    def plan(self, upload: Upload) -> Plan:
        files = [
            (Source(file.name, io.BufferedReader(_Parts(upload, index, file.size), 1 << 16)), file.mapping)
            for index, file in enumerate(self.files)
        ]
        return Plan(files, self.words, self.columns, self.raters)


def store_parts(upload: Upload, sources: Sequence[Source]) -> None:
    for index, source in enumerate(sources):
        file = source.binary()
        for number in range(-(-source.size // PART_BYTES)):
            upload.parts.create(file=index, number=number, data=file.read(PART_BYTES))


class _Parts(io.RawIOBase):
    """One of the files, fetched a part at a time."""

    def __init__(self, upload: Upload, file: int, size: int) -> None:
        self.parts, self.size, self.at = upload.parts.filter(file=file), size, 0
        self.held: tuple[int, bytes] = -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.at = max(0, offset + (0, self.at, self.size)[whence])
        return self.at

    def readinto(self, buffer: Any) -> int:
        if self.at >= self.size:
            return 0
        number, start = divmod(self.at, PART_BYTES)
        if self.held[0] != number:
            data = self.parts.filter(number=number).values_list("data", flat=True).first()
            if data is None:
                raise Refusal("The upload was discarded.")
            self.held = number, bytes(data)
        piece = self.held[1][start : start + len(buffer)]
        buffer[: len(piece)] = piece
        self.at += len(piece)
        return len(piece)
