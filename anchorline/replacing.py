"""Writing a file so that it appears whole, or not at all. Click's atomic files replace it even after an error."""

import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO


@contextmanager
def whole_file(path: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """It keeps the mode of the file that it replaces, unless it is for its owner alone."""
    path = path.resolve()
    on_term = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the draft is removed
    try:
        with TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file)
            if private:
                draft.chmod(0o600)
            elif path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    finally:
        signal.signal(signal.SIGTERM, on_term)
