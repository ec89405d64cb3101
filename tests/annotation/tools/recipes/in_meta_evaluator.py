import json
import os
from pathlib import Path

os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", OPENAI_API_KEY="none", OPENAI_API_BASE="http://127.0.0.1:9")
TASKS = {"accuracy": ["Wrong", "Incomplete", "Correct"]}


def main():
    import litellm
    from fastapi.testclient import TestClient
    from meta_evaluator import MetaEvaluator
    from meta_evaluator.annotator.api.app import create_app
    from meta_evaluator.common.models import Prompt
    from meta_evaluator.data import DataLoader
    from meta_evaluator.eval_task import EvalTask, MultiLabelSchema
    from meta_evaluator.judge import sync_evaluator

    def simulated(**request):
        if "Nobody" in str(request["messages"]):
            raise RuntimeError("Overloaded")
        return litellm.completion(**request, mock_response=json.dumps({"accuracy": "Correct", "faults": ["FALSE"] * 2}))

    sync_evaluator.completion = simulated
    Path("desk.csv").write_text("chat,answer\nc-1,By 1 May.\nc-2,Nobody.\nc-3,Skip me.\n")
    data = DataLoader.load_csv("desk.csv", name="desk", id_column="chat")
    task = EvalTask(
        task_schemas=TASKS | {"faults": MultiLabelSchema(outcomes=["rude", "long"])},
        response_columns=["answer"],
        answering_method="structured",
        skip_function=lambda row: row["chat"] == "c-3",
    )
    project = MetaEvaluator(project_dir="project", load=False)
    project.add_data(data)
    project.add_eval_task(task)
    project.add_judge("judge_a", "openai", "gpt-4o-mini", Prompt(id="plain", prompt="Grade this: {answer}"))
    for ending in ("json", "csv"):
        project.run_judges(results_format=ending)

    page = TestClient(create_app(task, data, "project/annotations"))
    run = page.post("/api/session", json={"annotator_name": "rater_a"}).json()["run_id"]
    answers = [("Correct", ["FALSE", "long"]), ("Wrong", ["rude", "long"]), ("Wrong", ["FALSE", "FALSE"])]
    for index, (level, faults) in enumerate(answers):
        said = {"run_id": run, "sample_index": index, "outcomes": {"accuracy": level, "faults": faults}}
        page.post("/api/annotations", json=said).raise_for_status()
    page.post("/api/export", json={"run_id": run}).raise_for_status()


main()
