"""The judge file."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from annotation.files.documents import AnyCase, Document, Name


class JudgeSpec(Document):
    name: Name
    kind: Annotated[Literal["llm"], AnyCase] = "llm"
    connection: str
    model: str = Field(min_length=1, max_length=200)
    criteria: Annotated[list[str], BeforeValidator(lambda keys: [keys] if isinstance(keys, str) else keys)] = []
    instructions: str = ""
    replications: int = Field(default=1, ge=1, le=25)
    concurrency: int = Field(default=4, ge=1, le=256)
    max_tokens: int = Field(default=2048, ge=16, le=200_000)
