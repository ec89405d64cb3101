"""The steps of docs/panels.md, through the commands."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples" / "panel"


def set_up_study(installation, studies, url, *, items, more=""):
    lines = (studies / "askdocs" / "items.jsonl").read_text(encoding="utf-8").split("\n")[:items]
    installation.run("project", "create", "ask", "--starter", "patient-and-clinician")
    installation.run(
        "import", "ask", "--items", installation.write("items.jsonl", "\n".join(lines)), "--metadata", "doctor_response"
    )
    installation.run("connection", "add", "local", "--provider", "openai", "--base-url", url)
    for name in ["patient", "clinician", "blended"]:
        judge = installation.write("judge.yaml", (EXAMPLES / f"{name}.yaml").read_text() + more)
        installation.run("judge", "add", "ask", judge)
        print(installation.run("judge", "run", "ask", name).stdout)
    viewpoints = ["--gate", "clinician", "--ranker", "patient", "--blend", "blended"]
    return installation.run("panel", "add", "ask", "Patient and clinician", *viewpoints, "--rule", "gate")
