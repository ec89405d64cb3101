"""A file that a user gave us, as text."""

from dataclasses import dataclass, field
from typing import IO

from charset_normalizer import from_bytes

from annotation.errors import Refusal

MEGABYTE = 1_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
IF_WRONG = "If its letters look wrong, save it as UTF-8 and replace what it brought."


@dataclass
class Source:
    name: str
    text: str
    notices: list[str] = field(default_factory=list)

    def refusal(self, place: str, cause: str) -> Refusal:
        return Refusal(f"{self.name}, {place}: {cause}")


def read_source(name: str, file: IO[bytes], *, limit_mb: int) -> Source:
    data = file.read(limit_mb * MEGABYTE + 1)
    if len(data) > limit_mb * MEGABYTE:
        raise Refusal(f"{name}: the file is larger than the limit of {limit_mb} MB.")
    # Model output can look like anything, so no reading is ruled out for being messy: the first valid one wins.
    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    valid = {encoding: reading for reading in readings for encoding in reading.could_be_from_charset}
    encoding = next((encoding for encoding in ENCODINGS if encoding in valid), None)
    if encoding is None or name.lower().endswith((".xlsx", ".xls", ".ods", ".parquet")):
        raise Refusal(f"{name}: this is not text in UTF-8, UTF-16 or Windows-1252. Save a spreadsheet as “CSV UTF-8”.")
    notices = [f"{name} is not UTF-8, and was read as Windows-1252. {IF_WRONG}"] if encoding == "cp1252" else []
    return Source(name, str(valid[encoding]).removeprefix("\ufeff"), notices)
