"""The judge file. Each kind of judge has keys of its own."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from annotation.files.documents import AnyCase, Document, Name, check_document, or_just, read_document
from annotation.files.source import Source
from judges.methods.patterns import compiled_pattern, compiled_schema

LOCAL_MODEL = "all-MiniLM-L6-v2"
OneOrMore = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], OneOrMore, Field(max_length=1000)]
Model = Annotated[str, Field(min_length=1, max_length=200)]
Concurrency = Annotated[int, Field(ge=1, le=256)]
Ignorable = Literal["case", "spacing", "punctuation", "accents", "articles"]


class Spec(Document):
    name: Name
    criteria: Texts = []


class Example(Document):
    """A labelled item. Where no label is given, people's is filled in on saving."""

    item: Text
    label: str = ""
    reason: str = ""


class Guideline(Document):
    text: Text
    items: Texts = []  # those that it was drawn from


Examples = list[Annotated[Example, or_just("item")]]


class Lesson(Document):
    """What a judge has been taught about one criterion, by hand or by tuning."""

    criterion: Text
    instructions: str = ""
    examples: Examples = Field(default=[], max_length=20)
    guidelines: list[Annotated[Guideline, or_just("text")]] = Field(default=[], max_length=200)
    memory: Examples = Field(default=[], max_length=500)
    embeddings: str = ""  # what finds the nearest in memory: a model on the connection, `local`, or else shared words

    @property
    def items(self) -> set[str]:
        cited = {item for guideline in self.guidelines for item in guideline.items}
        return cited | {example.item for example in self.examples + self.memory}

    @property
    def is_empty(self) -> bool:
        return not (self.instructions or self.examples or self.guidelines or self.memory)


class LlmSpec(Spec):
    kind: Annotated[Literal["llm"], AnyCase] = "llm"
    connection: str
    model: Model
    instructions: str = ""
    replications: int = Field(default=1, ge=1, le=25)
    confidence: bool = False
    concurrency: Concurrency = 4
    max_tokens: int = Field(default=2048, ge=16, le=200_000)
    timeout: float = Field(default=300, ge=0.1, le=3600)
    lessons: list[Lesson] = []

    def lesson(self, criterion: str) -> Lesson:
        return next((x for x in self.lessons if x.criterion == criterion), Lesson(criterion=criterion))

    def taught(self, lesson: Lesson) -> Self:
        others = [x for x in self.lessons if x.criterion != lesson.criterion]
        return self.model_copy(update={"lessons": [*others, lesson]})


class Heading(Document):
    heading: Text
    starts_with: Texts = []  # each paragraph under it starts with one of these


def _checked_patterns(patterns: list[str]) -> list[str]:
    for pattern in patterns:
        compiled_pattern(pattern)
    return patterns


def _checked_schema(text: Any) -> str:
    if not isinstance(text, str):
        raise ValueError("write `json_schema` as JSON text, on indented lines after `json_schema: |`")
    if text.strip():
        compiled_schema(text)
    return text


Patterns = Annotated[Texts, AfterValidator(_checked_patterns)]


class ChecksSpec(Spec):
    kind: Annotated[Literal["checks"], AnyCase] = "checks"
    field: Text
    equals: Texts = []
    equals_field: str = ""
    required: Texts = []
    forbidden: Texts = []
    ignore: Annotated[list[Annotated[Ignorable, AnyCase]], OneOrMore] = ["case", "spacing"]
    must_match: Patterns = []
    must_not_match: Patterns = []
    headings: list[Annotated[Heading, or_just("heading")]] = []
    json_schema: Annotated[str, BeforeValidator(_checked_schema)] = ""
    if_passed: str = ""
    if_failed: str = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        on_text = self.equals or self.equals_field or self.required or self.forbidden
        if not (on_text or self.must_match or self.must_not_match or self.headings or self.json_schema):
            raise ValueError("give at least one check, such as a phrase that is required or forbidden")
        return self


class SimilaritySpec(Spec):
    kind: Annotated[Literal["similarity"], AnyCase] = "similarity"
    field: Text
    reference: Text
    connection: str = ""  # none for a model in this process
    model: Model = LOCAL_MODEL
    precision: int = Field(default=90, ge=51, le=100)  # percent
    concurrency: Concurrency = 4


class Stage(Document):
    judge: Name
    version: int = Field(default=0, ge=0, le=10**6)  # the latest is filled in on saving
    settles: Texts = []  # the labels that end the cascade here


class CascadeSpec(Spec):
    kind: Annotated[Literal["cascade"], AnyCase] = "cascade"
    stages: list[Annotated[Stage, or_just("judge")]] = Field(min_length=1, max_length=10)
    reviewers: int = Field(default=1, ge=0, le=100)  # for each item that is left; 0 opens no round


JudgeSpec = LlmSpec | ChecksSpec | SimilaritySpec | CascadeSpec
KINDS: dict[str, Any] = {"checks": ChecksSpec, "similarity": SimilaritySpec, "llm": LlmSpec, "cascade": CascadeSpec}


class Kind(Document):
    model_config = ConfigDict(extra="ignore")
    kind: Annotated[Literal["llm", "checks", "similarity", "cascade"], AnyCase] = "llm"


def read_judge(source: Source) -> JudgeSpec:
    spec: JudgeSpec = read_document(source, KINDS[read_document(source, Kind).kind])
    return spec


def check_judge(values: Any) -> JudgeSpec:
    spec: JudgeSpec = check_document(values, KINDS[check_document(values, Kind).kind])
    return spec
