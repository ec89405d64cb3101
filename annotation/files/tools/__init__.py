"""Readers for the files that other tools write. Each gives items and their labels to the one importer."""

from annotation.files.tools import alt_test, inspect_ai, label_studio, meta_evaluator, openai, promptfoo, rulings

BY_ROW = (rulings.TOOL, label_studio.TOOL, label_studio.FLAT, meta_evaluator.TOOL, openai.PREFERENCES, openai.CHATS)
BY_OUTLINE = (promptfoo.TOOL, inspect_ai.TOOL, alt_test.TOOL)
TELLTALES = {"evalId", "eval"}  # keys that settle what a file is, so that no more of its outline is read
