class Refusal(Exception):
    """Bad input, with a message for the person who gave it. Whatever raises it has changed nothing."""


def quoted(text: object) -> str:
    """A user's value inside a message, cut short and with its control characters made visible."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text)[:80])
    return f"“{shown}{'…' if len(str(text)) > 80 else ''}”"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
