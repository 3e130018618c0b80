import re
import uuid
from collections import defaultdict

import pytest
from fastapi.routing import iter_route_contexts

from cellwarden_services.api.app import create_app
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.settings import ApiSettings
from tests.platform.probes import settings_of
from tests.services.harness import Project, cellwarden, lines

API = "/api/v1"
OPEN = {("GET", f"{API}/health"), ("POST", f"{API}/session"), ("GET", "/login")}
OWN_ACCOUNT = {("DELETE", f"{API}/session"), ("POST", f"{API}/me/password")}
FOR_ADMINS = re.compile(r"/(members|tokens|promote|rollback|delete|restore)\b")
SECRET = "hush"
"""Is in every name and field of the other project."""


@pytest.fixture(scope="module")
def routes(running):
    """Every route of the app, pages too, but for those that are open to anyone."""
    settings = settings_of(running.config, ApiSettings, database_url="sqlite://")
    found = {
        (method, route.path)
        for route in iter_route_contexts(create_app(Facility(settings)).routes)
        if not route.path.startswith("/static")
        for method in route.methods
    }
    assert ("GET", f"{API}/openapi.json") in found
    return sorted(found - OPEN)


@pytest.fixture(scope="module")
def theirs(running, tmp_path_factory):
    """A project that has one of everything, and a value for each parameter of a path."""
    running.recovered()
    with running.http() as http:
        project = Project(http, f"{SECRET} lab")
        ids = project.teach(tmp_path_factory.mktemp("theirs"))
        project.outcome(project.submit(b"", f"{SECRET} failure"))
        changes = {"donor": SECRET, "instrument": SECRET}
        project.json("PATCH", "/measurements", json={"ids": ids, "changes": changes})
        project.json("PATCH", "/measurements", json={"ids": ids[:4], "changes": {"label": SECRET}})
        model = project.json("POST", f"/models/{project.train()}/promote")
        member = project.json("POST", "/members", json={"name": SECRET, "role": "viewer"})
        yield (
            project,
            {
                "project_id": project.id,
                "measurement_id": ids[0],
                "sha256": model["data_sha256"],
                "training_id": model["training_id"],
                "experiment_id": project.small_screen(SECRET),
                "machine_id": project.pretend_printer(SECRET),
                "version": "1",
                "user_id": member["user_id"],
                "token_id": project.json("POST", "/tokens", json={"name": SECRET})["id"],
                "extension": "csv",
            },
        )


def join(up, project, role):
    name = uuid.uuid4().hex
    return up.login(name, project.admit(name, role))


def ask(up, http, method, path, values, **arguments):
    # A parameter that is not known here, such as a page's own, names a measurement.
    filled = defaultdict(lambda: values["measurement_id"], values)
    url = up.url + re.sub(r"{(\w+)[^}]*}", lambda match: filled[match[1]], path)
    return http.request(method, url, **{"json": {}} | arguments)


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Authorization": "Bearer wrong"},
        {"Authorization": "Basic YTpi"},
        {"Authorization": b"Bearer \xe4"},
        {"Cookie": "cellwarden_session=wrong"},
    ],
)
def test_every_route_refuses_an_anonymous_caller(up, routes, theirs, headers):
    with up.anonymous() as http:
        for method, path in routes:
            answer = ask(up, http, method, path, theirs[1], headers=headers)
            to_login = answer.is_redirect and answer.headers["location"].startswith("/login")
            assert answer.status_code == 401 or (to_login and API not in path), (method, path)
        assert http.get("/health").status_code == 200


@pytest.mark.parametrize("kind", ["session", "token"])
def test_every_write_refuses_a_viewer(up, routes, theirs, kind):
    project, values = theirs
    if kind == "session":
        http = join(up, project, "viewer")
    else:
        http = up.http(
            project.json("POST", "/tokens", json={"name": "x", "role": "viewer"})["token"]
        )
    assert http.get(f"{project.base}/measurements/{values['measurement_id']}").status_code == 200
    for method, path in set(routes) - OWN_ACCOUNT:
        if method not in ("GET", "HEAD"):
            assert ask(up, http, method, path, values).status_code == 403, (method, path)


def test_an_operator_neither_promotes_nor_deletes_nor_manages_access(up, routes, theirs):
    project, values = theirs
    http = join(up, project, "operator")
    for method, path in routes:
        if path.startswith(f"{API}/projects/"):
            refused = ask(up, http, method, path, values).status_code == 403
            assert refused == bool(FOR_ADMINS.search(path)), (method, path)
    for path in ("/measurements", "/exports/samples.csv"):
        assert http.get(project.base + path, params={"deleted": True}).status_code == 403


def test_every_write_of_a_session_needs_its_own_csrf_token(up, routes, theirs, project):
    http = join(up, project, "admin")
    for token in ("", join(up, project, "admin").headers["X-CSRF-Token"]):
        http.headers["X-CSRF-Token"] = token
        for method, path in routes:
            if method not in ("GET", "HEAD"):
                answer = ask(up, http, method, path, theirs[1] | {"project_id": project.id})
                assert (answer.status_code, "CSRF" in answer.text) == (403, True), (method, path)


def test_one_projects_admin_sees_and_changes_nothing_of_another(up, routes, theirs, project, decay):
    other, values = theirs
    key = values["measurement_id"]
    before = other.json("GET", "/audit")
    http = join(up, project, "admin")
    project.outcome(project.submit(decay.read_bytes()))
    for method, path in sorted(set(routes) - OWN_ACCOUNT):
        query = {"id": key} if path.endswith(("/results", "/compare")) else {}
        for project_id in (other.id, project.id):
            answer = ask(up, http, method, path, values | {"project_id": project_id}, params=query)
            assert SECRET not in answer.text, (method, path)
            assert other.id not in answer.text or not answer.is_success, (method, path)
            named = set(re.findall(r"{(\w+)", path)) - {"extension"}
            if query or (project_id == other.id and "project_id" in named) or len(named) > 1:
                assert answer.status_code in (404, 422), (method, path)
    for method, path, body in (
        ("PATCH", "/measurements", {"changes": {"label": "mine"}}),
        ("POST", "/measurements/reprocess", {}),
        ("POST", "/measurements/delete", {}),
        ("POST", "/measurements/restore", {}),
    ):
        assert project.call(method, path, json={"ids": [key], **body}).status_code == 404
    theirs_too = {"experiment_id": values["experiment_id"]}
    run = {"machine_id": values["machine_id"], "revision": 1, "lid": 1, "task": "seed"}
    for path, body in (
        ("/experiments", {"name": "x", "ids": [key]}),
        (f"/machines/{values['machine_id']}/commands", {"action": "stop"}),
        (f"/screens/{project.small_screen('mine')}/runs", run),
        ("/measurements", project.submission(b"x") | {"place": theirs_too}),
    ):
        assert project.call("POST", path, json=body).status_code == 404, path
    manifest = other.json("GET", f"/measurements/{key}")["manifest"]
    borrowed = {"assay": "relaxometry", "sample": {"name": "x"}, "manifest": manifest}
    assert project.post(borrowed).status_code == 422
    upload = {"assay": "relaxometry", "files": manifest["files"]}
    assert project.call("POST", "/uploads", json=upload).status_code == 422
    sheet = f"sample,label,cellwarden_id\nquick 0,mine,\nx,mine,{key}\n"
    report = project.json("POST", "/sample-sheet", content=sheet)
    assert len(report["problems"]) == 2
    assert project.json("GET", "/audit", params={"subject_id": key})["items"] == []
    assert other.json("GET", "/audit") == before


def test_the_first_admin_logs_in_with_a_cookie_that_scripts_and_other_sites_cannot_use(up):
    password = (up.home.path / "first-password").read_text().strip()
    login = {"name": "admin", "password": password}
    with up.anonymous() as http:
        behind_tls = http.post("/session", json=login, headers={"Origin": "https://lab.example"})
        assert "; Secure" in behind_tls.headers["set-cookie"]
        as_a_form = {"Content-Type": "text/plain"}
        assert http.post("/session", json=login, headers=as_a_form).status_code == 422
        answer = http.post("/session", json=login)
        assert {"HttpOnly", "SameSite=lax"} <= set(answer.headers["set-cookie"].split("; "))
        assert http.get("/me").json()["owner"]
        cookie = answer.cookies["cellwarden_session"]
        http.delete("/session", headers={"X-CSRF-Token": answer.json()["csrf_token"]})
        assert (
            http.get("/me", headers={"Cookie": f"cellwarden_session={cookie}"}).status_code == 401
        )
    for stored in (up.home.path / "records").iterdir():
        assert not any(secret.encode() in stored.read_bytes() for secret in (password, cookie))


def test_a_changed_password_ends_the_other_sessions(up, project):
    old, new = project.admit(name := uuid.uuid4().hex, "viewer"), "correct horse ä"
    here, there = up.login(name, old), up.login(name, old)
    for change, status in (("wrong", new), 403), ((old, "short"), 422), ((old, new), 200):
        body = dict(zip(("old", "new"), change, strict=True))
        assert here.post("/me/password", json=body).status_code == status
    assert (here.get("/me").status_code, there.get("/me").status_code) == (200, 401)
    assert up.login(name, new).get("/projects").json()[0]["name"] == project.name


def test_wrong_passwords_lock_a_login_until_the_homes_owner_resets_it(up, project):
    password = project.admit(name := uuid.uuid4().hex, "viewer")
    with up.anonymous() as http:
        tries = [{"name": name, "password": guess} for guess in [*"abcde", password]]
        assert [http.post("/session", json=t).status_code for t in tries] == [401] * 5 + [429]
    (reset,) = lines(cellwarden("password", name, "--home", up.home.path, "--json"))
    assert not up.login(name, reset["password"]).get("/me").json()["owner"]


def test_the_commands_make_list_and_revoke_a_token(up, project):
    (made,) = lines(up.run(project, "token", "--name", "robot", "--json"))
    remote = {"CELLWARDEN_URL": up.url, "CELLWARDEN_TOKEN": made["token"]}
    assert project.name in cellwarden("samples", "list", **remote).stdout
    assert cellwarden("samples", "list", "--project", "other", **remote).returncode == 1
    assert cellwarden("token", "revoke", made["id"], "--home", up.home.path).returncode == 0
    assert up.http(made["token"]).get("/me").status_code == 401
    listed = lines(cellwarden("token", "list", "--home", up.home.path, "--json"))[0]
    assert (listed["name"], listed["role"], bool(listed["revoked_at"])) == (
        "robot",
        "operator",
        True,
    )
    for stored in (up.home.path / "records").iterdir():
        assert made["token"].encode() not in stored.read_bytes()
