"""The manual keeps up with the product."""

import re
from pathlib import Path

import click

from anchorline.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them."""
    return {re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in re.findall(r"(?m)^#+ (.+)", prose(page))}


def commands(group, *names):
    for name, command in group.commands.items():
        yield from commands(command, *names, name) if isinstance(command, click.Group) else [((*names, name), command)]


def test_every_link_leads_somewhere_and_every_page_and_image_is_linked():
    broken, reached = [], {ROOT / "README.md"}
    for page in PAGES:
        for path, anchor in re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose(page)):
            reached.add(target := (page.parent / path).resolve() if path else page)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert (broken, {*PAGES, *(ROOT / "docs/images").iterdir()} - reached) == ([], set())


def test_every_source_file_that_the_architecture_names_is_there():
    named = re.findall(r"`([\w/]+(?:\.py|/))`", prose(ROOT / "docs/architecture.md"))
    folders = ["anchorline", "annotation", "judges", "metrics", "templates", "static", "tests", "benchmarks"]
    there = [f"/{x.relative_to(ROOT).as_posix()}" for folder in folders for x in (ROOT / folder).rglob("*.*")]
    assert len(named) > 20
    assert [name for name in named if not any(f"/{name}" in path for path in there)] == []


def test_the_reference_has_every_command_and_option_and_no_other():
    text = prose(ROOT / "docs/commands.md")
    options = {x for _, command in commands(main) for param in command.params for x in param.opts if x.startswith("--")}
    assert set(re.findall(r"--[a-z][a-z-]+", text + prose(ROOT / "docs/files.md").split("## Items")[0])) == {
        *options,
        *["--help", "--deploy"],
    }
    rows = [row.replace("\\|", " ").split() for row in re.findall(r"(?m)^\| `([^`]+)`", text)]
    assert [names for names, _ in commands(main) if not any(set(names) <= set(row) for row in rows)] == []
