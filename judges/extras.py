"""The optional parts of an installation."""

from importlib.util import find_spec

from annotation.errors import Refusal

MODULES = {"embeddings": ["fastembed"], "optimisers": ["dspy", "optuna"]}


def install_command(extra: str) -> str:
    """Empty if the extra is there. The command keeps the extras that already are."""
    there = {name for name, modules in MODULES.items() if all(map(find_spec, modules))}
    return "" if extra in there else f'uv tool install --force ".[{",".join(sorted({extra, *there}))}]"'


def require_extra(extra: str, what: str) -> None:
    if command := install_command(extra):
        raise Refusal(f"{what} needs the {extra} extra. In Anchorline’s folder, run {command} and start it again.")
