"""A chat as turns, from messages in OpenAI's or Anthropic's shape. What is not recognised is kept, as JSON."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Block:
    text: str
    heading: str = ""
    is_code: bool = False


@dataclass(frozen=True)
class Turn:
    role: str
    blocks: list[Block]

    @property
    def text(self) -> str:
        return "\n".join(f"{block.heading} {block.text}".strip() for block in self.blocks)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def parsed(text: str) -> Any:
    """The list or object that this text holds, or None."""
    try:
        return json.loads(text) if text.lstrip()[:1] in ("[", "{") else None
    except (ValueError, RecursionError):
        return None


def read_turns(value: Any) -> list[Turn]:
    """None, unless the value is a list of messages."""
    messages = value["messages"] if isinstance(value, dict) and value.keys() == {"messages"} else value
    if isinstance(messages, list) and all(isinstance(m, dict) and "role" in m for m in messages):
        return [_turn(message) for message in messages]
    return []


def _turn(message: dict[str, Any]) -> Turn:
    rest = {key: value for key, value in message.items() if value not in (None, "", [])}
    role = " · ".join(str(rest.pop(key)) for key in ("role", "name") if key in rest)
    content, calls = rest.pop("content", []), rest.pop("tool_calls", [])
    if message["role"] in ("tool", "function") and isinstance(content, str):
        blocks = [_code(f"Result {rest.pop('tool_call_id', '')}", content)]
    else:
        blocks = list(_blocks(content))
    return Turn(role, [*blocks, *_blocks(calls), *([_code("Also", rest)] if rest else [])])


def _blocks(content: Any) -> Iterator[Block]:
    for part in content if isinstance(content, list) else [content]:
        match part:
            case str(text):
                yield Block(text)
                continue
            case {"type": "text", "text": str(text), **rest}:
                yield Block(text)
            case {"function": {"name": name, "arguments": arguments}, **rest}:
                yield _code(f"Calls {name} {rest.pop('id', '')}", arguments)
            case {"type": "tool_use", "name": name, "input": arguments, **rest}:
                yield _code(f"Calls {name} {rest.pop('id', '')}", arguments)
            case {"type": "tool_result", "content": result, **rest}:
                yield _code(f"Result {rest.pop('tool_use_id', '')}", result)
            case _:
                yield _code("", part)
                continue
        if others := {key: value for key, value in rest.items() if key != "type"}:
            yield _code("Also", others)


def _code(heading: str, value: Any) -> Block:
    return Block(value if isinstance(value, str) else as_json(value), heading.strip(), is_code=True)
