"""Checks an evidence pack. Nothing here needs Django or a database."""

import csv
import hashlib
import io
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any
from zipfile import ZipFile

import numpy as np

from annotation.errors import Refusal, counted, quoted
from annotation.files.archives import UNREADABLE
from annotation.files.cells import unguard
from annotation.files.rows import MAX_ROW_CHARACTERS
from metrics.evidence import SUMS
from metrics.evidence.recomputing import Check, Said, checks

LIMIT_GB = 20
TOLERANCE = 1e-6


def verify_pack(name: str, file: IO[bytes], *, fingerprint: str = "") -> Iterator[str]:
    """Lines that say what was checked. A fault is a refusal."""
    try:
        with ZipFile(file) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LIMIT_GB * 10**9:
                raise Refusal(f"{name}: unpacked, it is larger than the limit of {LIMIT_GB} GB.")
            found = hashlib.sha256(archive.read(SUMS)).hexdigest()
            if fingerprint and found != fingerprint.strip().lower():
                raise Refusal(f"{name} is not the pack that has that fingerprint. Its own is {found}.")
            yield f"Hashes: all {_check_hashes(name, archive)} files are as {SUMS} lists them."
            wrong = 0
            for heading, check in _figures(archive):
                wrong += not (right := _same(check.reported, check.found))
                result = (
                    _brief(check.found)
                    if right
                    else f"{_brief(check.found)}, BUT the report has {_brief(check.reported)}"
                )
                yield f"{heading}: {check.what} {result}{f' ({check.by})' * bool(check.by)}"
    except (*UNREADABLE, csv.Error, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise Refusal(f"{name} is damaged, or is not an evidence pack: {quoted(error)}.") from None
    if wrong:
        raise Refusal(f"{name} fails: its labels contradict {counted(wrong, 'figure')} of its report.")
    yield f"Verified. The fingerprint is {found}{', as you were told' * bool(fingerprint)}."


def _check_hashes(name: str, archive: ZipFile) -> int:
    listed = {line[66:]: line[:64] for line in archive.read(SUMS).decode().splitlines()}
    present = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    faults = [f"{quoted(x)} is missing" for x in listed if x not in present]
    faults += [f"{quoted(x)} was added" for x in present if x not in listed and x != SUMS]
    faults += ["a file is in it twice"] * (len(set(present)) < len(present))
    for member in sorted(listed.keys() & present):
        with archive.open(member) as content:
            if hashlib.file_digest(content, "sha256").hexdigest() != listed[member]:  # type: ignore[call-overload]
                faults.append(f"{quoted(member)} has been changed")
    if faults:
        raise Refusal(f"{name} fails: {'; '.join(faults[:10])}.")
    return len(listed)


def _figures(archive: ZipFile) -> Iterator[tuple[str, Check]]:
    report, method = (json.loads(archive.read(name)) for name in ("report.json", "method.json"))
    about = ((int(group) - 1, split == "test") for group, split in _rows(archive, "items.csv", "group", "split"))
    (groups, in_test), said = np.fromiter(about, np.dtype((np.int64, 2))).T, _said(archive, method)
    for key in dict.fromkeys([*report["criteria"], *said]):
        found = checks(said[key], method["criteria"][key], report["criteria"][key], groups, in_test, report["epsilon"])
        yield from ((key, check) for check in found)


def _said(archive: ZipFile, method: dict[str, Any]) -> dict[str, Said]:
    """By criterion."""
    items = {key: place for place, [key] in enumerate(_rows(archive, "items.csv", "id"))}
    said: dict[str, Said] = defaultdict(Said)
    columns = ("criterion", "item", "rater", "kind", "label", "state", "replicate")
    for criterion, item, rater, kind, label, state, replicate in _rows(archive, "labels.csv", *columns):
        if state != "note":
            said[criterion].add(items[item], rater, kind, label, state, int(replicate))
    for criterion, item, label in _rows(archive, "references.csv", "criterion", "item", "label"):
        said[criterion].ruled[items[item]] = label
    for criterion, judge, item in _rows(archive, "measured.csv", "criterion", "judge", "item"):
        said[criterion].measured[judge].append(items[item])
    for criterion, about in method["criteria"].items():
        said[criterion].examples.extend(items[key] for key in about["example_items"] if key in items)
    return said


def _rows(archive: ZipFile, name: str, *columns: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_ROW_CHARACTERS + 1)
    with io.TextIOWrapper(archive.open(name), "utf-8-sig", newline="") as text:
        rows = csv.reader(text)
        places = list(map(next(rows, []).index, columns))
        yield from ([unguard(row[at]) for at in places] for row in rows)


def _same(reported: Any, found: Any) -> bool:
    if isinstance(reported, float) and isinstance(found, float):
        return math.isclose(reported, found, abs_tol=TOLERANCE)
    return bool(reported == found)


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    text = "undefined" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) < 120 else f"{text[:117]}..."
