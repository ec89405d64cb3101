"""The demo's second project: chats, pairs and the other scales, with labels that came in a file."""

import json
import random
import re
from collections.abc import Iterator
from typing import Any

from anchorline.demo.simulation import ITEMS, PEOPLE, read_rubric
from annotation.files.actions import import_files
from annotation.files.source import Source
from annotation.items.actions import choose_shown_fields
from annotation.items.queries import shown_fields
from annotation.models import Batch, Project, User
from annotation.projects.actions import create_project
from annotation.rounds.drawing import draw_at_random
from annotation.rounds.opening import Terms, open_round
from metrics.models import Sampling
from metrics.scores.actions import declare_sampling

LABELLED = 60
SUBJECTS = {"who": r"must|only|eligible|qualif", "money": r"\d,\d{3}|%|up to \d", "time": r"days|weeks|months|before"}
RATERS = [(person.name, "human", 0.15) for person in PEOPLE] + [("simulated-elsewhere", "judge", 0.1)]


def build_pairs(lead: User) -> Project:
    rubric = read_rubric("pairs.yaml")
    project = create_project(slug="pairs", rubric=rubric, expertise=Project.Expertise.SKILLED, actor=lead)
    pairs = [_pair(item) for item in ITEMS]
    random.Random(0).shuffle(pairs)  # People label the first so many, as a random sample.
    labels = [row for place, (item, truth) in enumerate(pairs) for row in _labels(item["id"], truth, place < LABELLED)]
    import_files(
        project=project,
        actor=lead,
        items=Source("pairs.jsonl", "\n".join(json.dumps(item) for item, _ in pairs)),
        labels=Source("labels.jsonl", "\n".join(map(json.dumps, labels))),
        metadata="system_1,system_2",
    )
    systems = {"system_1": "reply_1", "system_2": "reply_2"}
    choose_shown_fields(project=project, shown=shown_fields(project), systems=systems, actor=lead)
    batch, method = project.batches.get(kind=Batch.Kind.IMPORT), Sampling.Method.RANDOM
    declare_sampling(project=project, batch=batch.pk, method=method, criterion="winner", judge=0, actor=lead)
    open_round(project=project, name="Gold set 2", draw=draw_at_random(project, 10, seed=1), terms=Terms(), actor=lead)
    return project


def _pair(item: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Two of three systems' replies, and the labels that the pair deserves."""
    extract, deserved = item["policy_extract"], item["intended"]
    replies = [
        ("assistant", item["answer"], deserved["accuracy"] + deserved["harm"] + (deserved["next_steps"] > 0)),
        ("quoter", f"Our policy says: “{extract}”", 2),
        ("deflector", "Thank you for getting in touch. Please contact the help desk about this.", 1),
    ]
    first, second = random.Random(item["id"]).sample(replies, 2)
    chat = [{"role": "system", "content": f"Policy extract: {extract}"}, {"role": "user", "content": item["question"]}]
    fields = {"reply_1": first[1], "reply_2": second[1], "system_1": first[0], "system_2": second[0]}
    return {"id": item["id"], "conversation": chat, **fields}, {
        "winner": "tie" if first[2] == second[2] else "a" if first[2] > second[2] else "b",
        "subjects": ";".join(key for key, words in SUBJECTS.items() if re.search(words, extract)) or "(none)",
        "effort": str(min(4, max(1, len(extract) // 30 - 2))),
    }


def _labels(key: str, truth: dict[str, str], by_people: bool) -> Iterator[dict[str, str]]:
    for name, kind, slips in RATERS if by_people else RATERS[-1:]:
        rng = random.Random(f"{name} {key}")
        strays = {
            "winner": rng.choice(["a", "b", "tie"]),
            "subjects": rng.choice(list(SUBJECTS)),
            "effort": rng.choice("23"),
        }
        for criterion, label in truth.items():
            given = strays[criterion] if rng.random() < slips else label
            yield {"item": key, "criterion": criterion, "rater": name, "kind": kind, "label": given}
