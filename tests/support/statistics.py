"""For the tests of the statistics pages."""

from annotation.labels.stamps import restamp
from annotation.models import Annotation
from judges.connections.actions import save_connection
from judges.versions.actions import allow_look, save_judge
from judges.versions.schema import LlmSpec
from tests.support.labelling import words
from tests.support.making import report


def text(client, path, **query):
    """The words of a page, which may be named by its place in the project."""
    response = client.get(path if path.startswith("/") else f"/p/desk/{path}/", query or None)
    assert response.status_code == 200, response.text
    return words(response.text)


def pass_labels_to_a_tuned_judge(project):
    """Those of the imported judge named `judge`. The new one is never run."""
    report(project)
    save_connection(name="local", provider="openai", base_url="http://127.0.0.1:9")
    spec = LlmSpec(name="tuned", connection="local", model="m", instructions="Written after a first look.")
    judge = save_judge(project=project, spec=spec, actor=None)
    rater = judge.rater
    allow_look(judge, None)
    Annotation.objects.filter(rater__name="judge").update(rater=rater)
    restamp(project.pk)
    return rater
