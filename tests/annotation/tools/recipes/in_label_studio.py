import os
from pathlib import Path

os.environ.update(COLLECT_ANALYTICS="0", LATEST_VERSION_CHECK="0", SENTRY_DSN="", FRONTEND_SENTRY_DSN="")
os.environ.update(LABEL_STUDIO_BASE_DATA_DIR=str(Path("data").resolve()), LABEL_STUDIO_SENTRY_DSN="")

CONFIG = """<View><Text name="q" value="$question"/><Text name="a" value="$answer"/>
<Choices name="accuracy" toName="a">
<Choice value="Wrong"/><Choice value="Incomplete"/><Choice value="Correct"/></Choices>
<Choices name="faults" toName="a" choice="multiple"><Choice value="rude"/><Choice value="long"/></Choices>
<Rating name="tone" toName="a"/><TextArea name="why" toName="a"/><Pairwise name="better" toName="q,a"/>
<Labels name="span" toName="a"><Label value="date"/></Labels></View>"""


def result(name, kind, **value):
    return {"from_name": name, "to_name": "q" if kind == "pairwise" else "a", "type": kind, "value": value}


def accuracy(level):
    return result("accuracy", "choices", choices=[level])


def main():
    from label_studio.server import _setup_env

    _setup_env()
    from django.core.management import call_command
    from organizations.models import Organization
    from rest_framework.test import APIClient
    from users.models import User

    call_command("migrate", verbosity=0)
    users = [User.objects.create_user(email=f"rater-{x}@example.org", username=x) for x in "ab"]
    team, (a, b) = Organization.create_organization(created_by=users[0]), (APIClient(), APIClient())
    team.add_user(users[1])
    for user, client in zip(users, (a, b), strict=True):
        user.active_organization = team
        user.save()
        client.force_authenticate(user)

    def post(client, path, **body):
        reply = client.post(f"/api/{path}", body, format="json")
        assert reply.status_code == 201, reply.content
        return reply.json()["id"]

    project = post(a, "projects/", title="Help desk", label_config=CONFIG, maximum_annotations=3)
    texts = [
        ("Can I apply twice?", "No, once a year."),
        ("When is it due?", "In May. 退款"),
        ("Who decides?", "Nobody."),
    ]
    one, two, three = (post(a, "tasks/", project=project, data={"question": q, "answer": x}) for q, x in texts)
    whole = [
        accuracy("Correct"),
        result("faults", "choices", choices=["rude", "long"]),
        result("tone", "rating", rating=4),
        result("why", "textarea", text=["Short, but right."]),
        result("better", "pairwise", selected="right"),
        result("span", "labels", start=4, end=8, text="once", labels=["date"]),
    ]
    post(a, f"tasks/{one}/annotations/", result=whole)
    post(b, f"tasks/{one}/annotations/", result=[accuracy("Wrong"), result("faults", "choices", choices=["rude"])])
    post(a, f"tasks/{two}/annotations/", result=[accuracy("Wrong")])
    post(a, f"tasks/{two}/annotations/", result=[accuracy("Incomplete")])
    post(b, f"tasks/{two}/annotations/", result=[accuracy("Correct")], was_cancelled=True)
    post(b, f"tasks/{three}/drafts", result=[accuracy("Wrong")])
    post(a, "predictions/", task=one, model_version="judge-a", score=0.8, result=[accuracy("Incomplete")])

    plain = a.get(f"/api/projects/{project}/export?exportType=JSON&download_all_tasks=true")
    Path("label_studio.json").write_bytes(b"".join(plain))
    in_full = {name: {"only_id": False} for name in ("drafts", "predictions", "annotations__completed_by")}
    snapshot = post(a, f"projects/{project}/exports/", serialization_options=in_full)
    Path("label_studio_snapshot.json").write_bytes(
        b"".join(a.get(f"/api/projects/{project}/exports/{snapshot}/download"))
    )


main()
