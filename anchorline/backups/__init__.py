"""A backup is a zip of `manifest.json` and a JSON Lines file for each table, and restores into either database."""
