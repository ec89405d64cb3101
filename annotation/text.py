"""Text that both databases can store."""

import re

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NUL, which PostgreSQL refuses, and half characters, which UTF-8 cannot hold."""
    return text.replace("\0", "\ufffd") if text.isascii() else UNSTORABLE.sub("\ufffd", text)
