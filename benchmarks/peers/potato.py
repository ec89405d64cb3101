"""Potato 2.12. It reads its items at the start, and has no item list."""

import json
import re

from benchmarks.common import PASSWORD
from benchmarks.peers.tool import CRITERIA, FIELDS, HOST, LEVELS, OVERLAP, Tool


class Potato(Tool):
    first_page = "/"

    def __init__(self, folder, rows, *, executable):
        super().__init__(folder, [{"id": x["id"], "text": "\n\n".join(map(x.get, FIELDS))} for x in rows], {})
        schemes = [{"annotation_type": "radio", "name": x, "description": x, "labels": LEVELS} for x in CRITERIA]
        config = {
            "annotation_task_name": "Peers",
            "task_dir": ".",
            "output_annotation_dir": "output",
            "data_files": [self.write_json_lines().name],
            "item_properties": {"id_key": "id", "text_key": "text"},
            "user_config": {"allow_all_users": True},
            "num_annotators_per_item": OVERLAP,
            "annotation_schemes": schemes,
        }
        self.write("config.yaml", [json.dumps(config)])
        self.command = [executable, "start", "config.yaml", "--host", HOST, "--port", str(self.port)]

    def sign_up(self, name):
        client = self.client()
        client.post("/register", data={"email": name, "pass": PASSWORD}, follow_redirects=True).raise_for_status()
        return client

    def answers(self, client, rng):
        before = None
        while True:
            page = client.get("/annotate").raise_for_status().text
            item = re.search(r'name="instance_id"[^>]* value="([^"]+)"', page)[1]
            assert item != before
            yield
            picked = {f"{name}:{level}": level for name in CRITERIA for level in [rng.choice(LEVELS)]}
            client.post("/updateinstance", json={"instance_id": item, "annotations": picked}).raise_for_status()
            assert not client.post("/annotate", json={"action": "next_instance", "instance_id": item}).is_error
            before = item
