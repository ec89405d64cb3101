"""Regular expressions and JSON Schemas that a lead wrote. Both match in linear time, so neither can hang a worker."""

import json
from functools import lru_cache
from importlib import import_module
from typing import Any, NoReturn

from annotation.errors import quoted


@lru_cache(maxsize=256)
def compiled_pattern(pattern: str) -> Any:
    re2 = import_module("re2")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        limits = "RE2 has no lookaround and no backreferences"
        raise ValueError(f"{quoted(pattern)} is not a regular expression: {cause[:100]}. {limits}") from None


@lru_cache(maxsize=32)
def compiled_schema(text: str) -> Any:
    library = import_module("jsonschema_rs")
    try:
        schema = json.loads(text)
        if not isinstance(schema, dict):
            raise ValueError("it has to be an object")
        return library.validator_for(schema, pattern_options=library.RegexOptions(), retriever=_fetch_nothing)
    except (ValueError, RecursionError, library.ReferencingError) as error:
        raise ValueError(f"the JSON Schema is not valid: {str(error).splitlines()[0][:300]}") from None


def _fetch_nothing(address: str) -> NoReturn:
    raise ValueError("a schema can refer only to its own parts")
