"""An item's group and split, where its file gives none. Both depend on the item alone, on any installation."""

import hashlib

from annotation.models import Item

SPLIT_SEED = "anchorline-split"


def default_group(key: str, shown_text: list[str]) -> str:
    """Items share a group when their shown text is identical and not empty."""
    source = "\0".join(["text", *shown_text] if shown_text else ["id", key])
    return "auto-" + hashlib.sha256(source.encode()).hexdigest()[:20]


def default_split(group: str) -> str:
    """Train, validation or test, for 30, 20 and 50 in 100 groups."""
    tenth = int.from_bytes(hashlib.sha256(f"{SPLIT_SEED}:{group}".encode()).digest()[:8]) % 10
    return Item.Split.TRAIN.value if tenth < 3 else Item.Split.VALIDATION.value if tenth < 5 else Item.Split.TEST.value
