"""Views that are imported on their first request. Until a page needs them, NumPy, SciPy and DRF take no memory."""

from functools import cached_property
from importlib import import_module
from threading import RLock
from typing import Any

_importing = RLock()  # Two threads that enter a large package at different places can each find it half loaded.


class Views:
    """Stands for a module of views in a table of URLs."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return _View(self._module, name)


class _View:
    def __init__(self, module: str, name: str) -> None:
        self.__module__, self.__name__, self.__qualname__ = module, name, name

    @cached_property
    def _view(self) -> Any:
        with _importing:
            view = getattr(import_module(self.__module__), self.__name__)
        return view.as_view() if hasattr(view, "as_view") else view

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._view(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name in ("view_class", "_view"):  # Django asks every view for the first, to name it.
            raise AttributeError(name)
        return getattr(self._view, name)
