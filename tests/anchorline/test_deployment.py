"""The ways to run it for a team: the compose file's commands, behind a proxy, and on a local network."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support import services
from tests.support.installation import Installation, Visitor, eventually, is_down
from tests.support.servers import free_port, program
from tests.support.workload import LABELS, PASSWORD, Workload, prepare, query, right_score

ROOT = Path(__file__).parents[2]
SECRETS = {"ANCHORLINE_SECRET_KEY": os.urandom(32).hex(), "POSTGRES_PASSWORD": os.urandom(32).hex()}
HTTPS = "https://anchorline.example.org"

pytestmark = pytest.mark.once


def compose_config(folder, **variables):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    env = {name: os.environ[name] for name in ("PATH", "HOME")} | {"DOCKER_HOST": f"unix://{folder}/no-engine"}
    return subprocess.run([program("docker-compose"), "config"], cwd=folder, env=env, capture_output=True, text=True)


def build_as_the_dockerfile_does(folder):
    """Its install command, on the files that .dockerignore lets through. Returns the folder of programs."""
    (source := folder / "source").mkdir()
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    install = shlex.split(re.search(r"^RUN (uv .+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1])
    program("uv")
    subprocess.run(install, cwd=source, env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(folder / "env")}, check=True)
    shutil.rmtree(source)
    return folder / "env/bin"


@pytest.mark.parametrize("missing", SECRETS)
def test_the_compose_file_has_no_default_secret(missing, tmp_path):
    refused = compose_config(tmp_path, **{name: value for name, value in SECRETS.items() if name != missing})
    assert (refused.returncode != 0, "in .env" in refused.stderr) == (True, True)


@pytest.mark.skipif(not (services.POSTGRES_URL and services.REDIS_URL), reason="Needs PostgreSQL and Redis.")
def test_the_compose_files_commands_and_health_checks_work_as_plain_processes(tmp_path, model, request):
    port = str(free_port())
    config = compose_config(tmp_path, **SECRETS, ANCHORLINE_URL=(url := f"http://127.0.0.1:{port}"))
    assert config.returncode == 0, config.stderr
    described = yaml.safe_load(config.stdout)["services"]
    assert [name for name, service in described.items() if "ports" in service] == ["web"]
    assert all("healthcheck" in service for service in described.values())
    web, worker, programs = described["web"], described["worker"], build_as_the_dockerfile_does(tmp_path)

    installation = Installation(tmp_path, scaled_out=True)
    request.addfinalizer(installation.close)
    own_servers = {name: installation.env[name] for name in ("DATABASE_URL", "REDIS_URL")}
    installation.env |= web["environment"] | own_servers | {"PATH": str(programs)}
    installation.command = []

    def here(command):
        return [word.replace("8000", port) for word in command]

    def is_healthy(service):
        check = here(service["healthcheck"]["test"][1:])
        return subprocess.run(check, env=installation.env, capture_output=True).returncode == 0

    assert not is_healthy(web)
    # All at once on an empty database, as compose starts them.
    started = [installation.start(*here(x["command"])) for x in [web, *[worker] * worker["deploy"]["replicas"]]]
    eventually(lambda: is_healthy(web) and is_healthy(worker), 120)
    admin = Visitor(url)
    admin.send_form(re.search(r"http\S+/link/\S+", started[0].output())[0], {"username": "root", "password": PASSWORD})
    prepare(installation, model, items=40, annotators=1)
    work = Workload(installation, model, url, items=40, annotators=1)
    work.start_run("j")
    work.resumes()
    status = admin.get("/site/status/").text
    assert ("All is well" in status, "Under way" in status, status.count(f"<td>{socket.gethostname()}<")) == (1, 1, 2)
    work.finish()

    for process in started:
        process.terminate()
    assert [process.wait(60) for process in started] == [0, 0, 0]
    assert not is_healthy(worker)
    lines = [json.loads(line) for x in started for line in x.output().splitlines() if line.startswith("{")]
    assert {line["level"] for line in lines} == {"INFO"}
    wanted = {"method": "POST", "route": "label", "project": "desk", "user": "a0", "status": 200}
    assert any(wanted.items() <= line.items() for line in lines)
    assert any(line.get("handler", "").startswith("judges.") for line in lines)
    assert "/link/" not in str(lines)


def test_behind_an_https_proxy_the_deployment_check_is_clean_and_nothing_goes_in_the_clear(installation):
    assert "security.W008" in installation.run("check", ok=False).stderr
    installation.env |= {"ANCHORLINE_URL": HTTPS, "ANCHORLINE_SECRET_KEY": SECRETS["ANCHORLINE_SECRET_KEY"]}
    assert installation.run("check").stdout == "System check identified no issues (0 silenced).\n"
    url = f"http://127.0.0.1:{(port := free_port())}"
    server = installation.start("serve", "--host", "0.0.0.0", "--port", str(port))
    path = eventually(lambda: re.search(f"{HTTPS}(/accounts/link/.+)", server.output()))[1]
    assert httpx.get(f"{url}/healthz", timeout=120).status_code == 200
    assert httpx.get(url + path).headers["Location"] == HTTPS + path
    proxied = {"Host": "anchorline.example.org", "X-Forwarded-Proto": "https", "Origin": HTTPS}
    assert httpx.get(url + path, headers=proxied | {"Host": "elsewhere.example"}).status_code == 400
    page = httpx.get(url + path, headers=proxied, timeout=120)
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    token = re.search(r"csrftoken=(\w+)", page.headers["Set-Cookie"])[1]
    form = {"csrfmiddlewaretoken": token, "username": "root", "password": PASSWORD}
    done = httpx.post(url + path, data=form, headers=proxied | {"Cookie": f"csrftoken={token}"}, timeout=120)
    session = next(cookie for cookie in done.headers.get_list("Set-Cookie") if cookie.startswith("sessionid"))
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(session.split("; "))


def test_on_a_local_network_any_name_works_and_links_carry_one_that_others_can_use(installation, model):
    prepare(installation, model, items=1, annotators=1)
    url = f"http://127.0.0.1:{(port := free_port())}"
    installation.start("serve", "--host", "0.0.0.0", "--port", str(port))
    eventually(lambda: not is_down(url))
    invited = Visitor(url).sign_in("lead", PASSWORD).send_form("/p/desk/team/", {"role": "annotator", "count": 1})
    base, path = re.search(r'value="(http://[^/]+)([^"]+)"', invited.text).groups()
    assert base == f"http://{socket.gethostname()}:{port}"
    assert installation.run("user", "reset", "a0").stdout.startswith(base)
    colleague = Visitor(url)
    colleague.headers.update({"Host": f"lab-machine:{port}", "Origin": f"http://lab-machine:{port}"})
    assert "Answer 0." in colleague.send_form(path, {"username": "colleague", "password": PASSWORD}).text


def test_a_graceful_stop_stores_the_calls_under_way_and_the_next_start_goes_on_at_once(installation, model):
    prepare(installation, model, items=30)
    go_on, server = threading.Event(), installation.serve()
    model.answer = lambda request: (len(model.requests) <= 8 or go_on.wait(60)) and right_score(request)
    lead = Visitor(server.url).sign_in("lead", PASSWORD)
    run = lead.send_form("/p/desk/judges/1/run/").url
    eventually(lambda: len(model.requests) > 8 and model.active == 4)
    server.terminate()
    eventually(lambda: is_down(server.url))
    time.sleep(2)
    go_on.set()
    assert server.wait(60) == 0
    assert 8 < len(query(installation, LABELS)) == len(model.requests) < 30
    assert query(installation, "SELECT holder FROM annotation_job") == [("",)]
    assert query(installation, "SELECT * FROM annotation_heartbeat") == []
    installation.serve(port=run.port)
    eventually(lambda: "Finished" in lead.get(run).text)
    assert len(query(installation, LABELS)) == len(model.requests) == 30


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"DATABASE_URL": "postgresql://127.0.0.1:PORT/x"}, "set ANCHORLINE_SECRET_KEY"),
        ({"DATABASE_URL": "postgresql://me:hunter2/?@127.0.0.1:PORT/x"}, "DATABASE_URL must look like"),
        ({"ANCHORLINE_SMTP_HOST": "127.0.0.1"}, "need ANCHORLINE_URL"),
        ({"ANCHORLINE_LOG_FORMAT": "xml"}, "one of: text, json"),
        ({"REDIS_URL": "redis://:hunter2@127.0.0.1:abc/0"}, "REDIS_URL must look like"),
        ({"ANCHORLINE_URL": "http://[bad"}, "ANCHORLINE_URL must look like"),
        ({"ANCHORLINE_SECRET_KEY": "hunter2"}, "32 or more random characters"),
    ],
)
def test_a_bad_setting_is_named(variables, message, installation):
    installation.env |= {name: value.replace("PORT", str(free_port())) for name, value in variables.items()}
    said = installation.run("status", ok=False).stderr
    assert (message in said, "hunter2" in said) == (True, False)


def test_every_setting_is_on_the_page_of_settings():
    read = set(re.findall(r'"((?:ANCHORLINE|DATABASE|REDIS)_[A-Z_]+)"', (ROOT / "anchorline/settings.py").read_text()))
    read |= set(re.findall(r"\$\{(\w+)", (ROOT / "docker-compose.yml").read_text()))
    page = (ROOT / "docs/settings.md").read_text()
    assert {name for name in read if f"`{name}`" not in page} == {"ANCHORLINE_IS_DEMO", "ANCHORLINE_NETWORK_URL"}
