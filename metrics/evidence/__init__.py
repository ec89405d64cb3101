"""The evidence pack: a report, all that it rests on, and a check of both that needs no database."""

SUMS = "SHA256SUMS"  # as `sha256sum` writes it. Its own hash is the pack's fingerprint.
