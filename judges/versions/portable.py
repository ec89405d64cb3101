"""A judge on one criterion, as other programs can use it. `docs/tuning.md` describes the keys."""

from typing import Any

from annotation.items.presentation import SIDES, Part
from annotation.items.queries import shown_fields
from annotation.models import CriterionVersion
from judges.calls.providers import PROVIDERS, Prompt
from judges.llm.prompt import Prompter, tagged
from judges.models import JudgeVersion
from judges.sealing import taught_items
from judges.versions.actions import ALTERS_NO_LABEL
from judges.versions.queries import llm_of, stages_of

IN_THE_PROMPT = ("system", "messages", "response_format", "output_config")


def portable(judge: JudgeVersion, criterion: CriterionVersion) -> dict[str, Any]:
    found: dict[str, Any] = {
        "name": judge.name,
        "version": judge.number,
        "kind": judge.kind,
        "criterion": criterion.key,
    }
    found["levels"] = [{"label": x.label, "passes": x.passes, "fatal": x.fatal} for x in criterion.levels]
    if judge.connection:
        found["provider"] = {"api": judge.connection.provider, "base_url": judge.connection.base_url}
    if judge.kind == "llm":
        return found | _of_llm(judge, criterion)
    found["rules"] = {key: x for key, x in judge.config.items() if key not in (*ALTERS_NO_LABEL, "kind", "criteria")}
    if judge.fit:
        labels = [criterion.in_files(level) for level in judge.fit["levels"]]
        found["rules"]["thresholds"] = {"cuts": judge.fit["cuts"], "levels": labels}
    return found | ({"stages": [portable(x, criterion) for x in stages]} if (stages := stages_of(judge)) else {})


def _of_llm(judge: JudgeVersion, criterion: CriterionVersion) -> dict[str, Any]:
    (spec, connection), fields = llm_of(judge), shown_fields(judge.project)
    prompter, lesson = Prompter.of(judge.project, spec, criterion, fields), spec.lesson(criterion.key)
    slots = {name: name for name in fields if name not in criterion.compare} | dict(
        zip(SIDES, criterion.compare, strict=False)
    )
    prompt = Prompt(
        prompter.system, tagged([Part(name, f"{{{{{field}}}}}") for name, field in slots.items()]), prompter.schema
    )
    rejected = [x.get(spec.model, []) for x in judge.runs.values_list("rejected_parameters", flat=True)]
    without = {name for names in rejected for name in names}
    body = PROVIDERS[connection.provider].body(prompt, model=spec.model, max_tokens=spec.max_tokens, without=without)
    items = taught_items(judge.project, lesson.items)
    return {
        "fields": list(slots.values()),
        "messages": [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
        "schema": prompt.schema,
        "parameters": {name: value for name, value in body.items() if name not in IN_THE_PROMPT},
        "replications": spec.replications,
        "both_orders": bool(criterion.compare),
        "memory": [prompter.example(items[example.item], example) for example in lesson.memory],
    }
