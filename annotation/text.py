"""Text, as the databases store, compare and look it up."""

import re
import unicodedata
from hashlib import sha256

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NUL, which PostgreSQL refuses, and half characters, which UTF-8 cannot hold."""
    return text.replace("\0", "\ufffd") if text.isascii() else UNSTORABLE.sub("\ufffd", text)


def folded(name: str) -> str:
    """The same for names that differ only in letter case, in spacing, or in how an accent is encoded."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def hashed(text: str) -> str:
    return sha256(text.encode()).hexdigest()
