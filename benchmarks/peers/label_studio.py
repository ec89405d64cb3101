"""Label Studio 1.23, as `label-studio start` gives it. The requests are the ones that its pages send."""

import json
import uuid
from datetime import UTC, datetime
from urllib.parse import urlsplit

from benchmarks.common import PASSWORD
from benchmarks.peers.tool import CRITERIA, FIELDS, HOST, LEVELS, OVERLAP, WORD, Screen, Tool

OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}
# The columns that a new tab of its item list leaves out.
HIDDEN = (
    "inner_id annotations_results annotations_ids predictions_score predictions_model_versions predictions_results "
    "file_upload storage_filename created_at updated_at updated_by avg_lead_time draft_exists"
)
SHOWN = "document.querySelector('input[type=radio]') && document.querySelector('.item-id')?.innerText.trim()"


def layout():
    texts = "".join(f'<Header value="{name}"/><Text name="{name}" value="${name}"/>' for name in FIELDS)
    choices = "".join(f'<Choice value="{level}"/>' for level in LEVELS)
    rubric = "".join(
        f'<Choices name="{name}" toName="response" choice="single-radio" showInline="true">{choices}</Choices>'
        for name in CRITERIA
    )
    return f'<View><View className="item-id"><Text name="item_id" value="$id"/></View>{texts}{rubric}</View>'


class LabelStudio(Tool):
    first_page = "/user/login/"

    def __init__(self, folder, rows, *, executable, database_url=""):
        at, env = urlsplit(database_url), dict(OFFLINE)
        if database_url:
            env |= {"DJANGO_DB": "postgresql", "POSTGRE_NAME": at.path[1:], "POSTGRE_USER": at.username}
            env |= {"POSTGRE_HOST": at.hostname, "POSTGRE_PORT": str(at.port), "POSTGRE_PASSWORD": at.password or ""}
        super().__init__(folder, rows, env)
        self.command = [executable, "start", "--no-browser", "--internal-host", HOST, "--port", str(self.port)]
        self.command += ["--data-dir", folder / "data"]

    def sign_up(self, name):
        client = self.client()
        client.get("/user/signup/")
        form = {"email": f"{name}@example.com", "password": PASSWORD, "allow_newsletters": "false"}
        assert client.post(
            "/user/signup/", data=form | {"csrfmiddlewaretoken": client.cookies["csrftoken"]}
        ).is_redirect
        return client

    def create_project(self):
        self.lead = self.sign_up("lead")
        project = {"title": "Peers", "label_config": layout(), "maximum_annotations": OVERLAP}
        self.project = self.lead.post("/api/projects", json=project).raise_for_status().json()["id"]
        self.tab = self.new_tab()
        self.screen = Screen(f"/projects/{self.project}/data?tab={self.tab}&labeling=1", SHOWN, "159", "Control+Enter")
        self.file = self.write("items.json", [json.dumps([{"data": row} for row in self.rows])])

    def new_tab(self, **contains):
        filters = [
            {"filter": f"filter:tasks:{column}", "operator": "contains", "type": "String", "value": text}
            for column, text in contains.items()
        ]
        hidden = {view: [f"tasks:{column}" for column in HIDDEN.split()] for view in ("explore", "labeling")}
        tab = {"title": "Items", "type": "list", "target": "tasks", "ordering": [], "hiddenColumns": hidden}
        body = {"project": self.project, "data": tab | {"filters": {"conjunction": "and", "items": filters}}}
        return self.lead.post("/api/dm/views", json=body).raise_for_status().json()["id"]

    def import_items(self):
        with self.file.open("rb") as file:
            reply = self.lead.post(f"/api/projects/{self.project}/import", files={"file": file})
        assert reply.raise_for_status().json()["task_count"] == len(self.rows)

    def answers(self, client, rng):
        scope = f"project={self.project}"
        while True:
            next_task = f"/api/dm/actions?id=next_task&tabID={self.tab}&{scope}"
            task = client.post(next_task, json={"project": str(self.project)}).raise_for_status().json()["id"]
            client.get(f"/api/label_links?{scope}&expand=label").raise_for_status()
            yield
            result = [
                {"id": uuid.uuid4().hex[:10], "from_name": name, "to_name": "response", "type": "choices"}
                | {"origin": "manual", "value": {"choices": [rng.choice(LEVELS)]}}
                for name in CRITERIA
            ]
            body = {"result": result, "lead_time": 3, "draft_id": 0, "project": str(self.project)}
            body |= {"started_at": datetime.now(UTC).isoformat(), "unique_id": str(uuid.uuid4())}
            client.post(f"/api/tasks/{task}/annotations?{scope}", json=body).raise_for_status()

    def lists(self):
        tabs = self.new_tab(**{"data.question": WORD}), self.new_tab(annotations_results=LEVELS[0])
        return [f"/api/tasks?page=1&page_size=30&view={tab}&project={self.project}" for tab in tabs]

    def matches(self, reply):
        return reply.json()["total"]

    def exports(self):
        return [f"/api/projects/{self.project}/export?exportType=CSV&download_all_tasks=true"]
