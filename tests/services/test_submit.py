import json
import socket
import subprocess

import pytest

from cellwarden.assay import Source, assays
from cellwarden.platform.client import Client
from cellwarden.platform.errors import OutageError
from tests.services.harness import COMMAND, cellwarden, environment, lines

UNSTATED_UNITS = {"upen-cement": "ms", "two-column-csv": "s"}


def submit(up, *arguments):
    return cellwarden("submit", "relaxometry", "--home", up.home.path, *arguments)


@pytest.mark.parametrize("unit", [None, "ms", "s"])
def test_submit_gives_the_same_numbers_as_fit_on_the_real_files(up, mr_data, unit):
    folders = [f for f in mr_data.iterdir() if f.is_dir() and UNSTATED_UNITS.get(f.name) == unit]
    arguments = [*folders, "--json", *(["--time-unit", unit] if unit else [])]
    submitted = lines(submit(up, "--wait", *arguments))
    assert len({line.pop("id") for line in submitted}) == len(submitted) >= len(folders)
    assert {line.pop("no_verdict") for line in submitted} == {"no model"}
    assert submitted == lines(cellwarden("fit", *arguments))


def test_a_bad_file_fails_once_as_it_does_in_fit_and_the_others_go_on(up, decay, tmp_path):
    bad = tmp_path / "unitless.csv"
    bad.write_text(decay.read_text().replace("time (s),signal\n", ""))
    arguments = [bad, tmp_path / "missing", decay, "--json"]

    def counts():
        outcomes = ("refused", "retried", "dead")
        return [up.total("fitter", "cellwarden_messages_total", outcome=o) for o in outcomes]

    refused, *others = counts()
    republished = up.total("api", "cellwarden_republished_total")
    run = submit(up, "--wait", *arguments)
    assert run.returncode == 1
    assert [json.loads(line)["source"] for line in run.stdout.splitlines()] == [str(decay)]
    causes = sorted(run.stderr.splitlines())
    assert causes == sorted(cellwarden("fit", *arguments).stderr.splitlines())
    assert len(causes) == 2
    # On a busy machine, the tests' quick sweep can take a slow answer for a lost one.
    copies = 1 + up.total("api", "cellwarden_republished_total") - republished
    assert 1 <= counts()[0] - refused <= copies
    assert counts()[1:] == others


def test_a_remote_facility_is_found_through_its_url_and_a_token(up, project, decay):
    token = cellwarden("token", "--home", up.home.path).stdout
    arguments = ["submit", "relaxometry", decay, "--project", project.name, "--name", "HeLa p3"]
    (line,) = lines(cellwarden(*arguments, "--json", CELLWARDEN_URL=up.url, CELLWARDEN_TOKEN=token))
    assert project.outcome(line["id"])["sample"]["name"] == "HeLa p3"
    assert cellwarden("status", CELLWARDEN_URL=up.url).returncode == 0
    refused = cellwarden(*arguments, CELLWARDEN_URL=up.url, CELLWARDEN_TOKEN="wrong")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "token" in refused.stderr


def test_a_file_that_holds_many_measurements_is_uploaded_once(up, project, decay, caplog):
    caplog.set_level("INFO", "httpx")
    options = assays()["relaxometry"].options()
    with Client(up.url, up.config.owner_token, project.name) as client:
        for part in "abc":
            client.wait(client.submit("relaxometry", Source(decay, (decay,), part), options))
    assert sum("PUT" in message for message in caplog.messages) == 1
    assert [measurement["sample"]["name"] for measurement in project.listing()] == ["c", "b", "a"]


@pytest.mark.parametrize("victim", ["api", "minio"])
def test_submit_rides_out_a_short_outage(up, project, decay, victim):
    command = [*COMMAND, "submit", "relaxometry", decay, "--home", up.home.path]
    with up.without(victim):
        run = subprocess.Popen(
            [*command, "--project", project.name, "--wait", "--json"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment(),
        )
        news = run.stderr.readline()
    output, _ = run.communicate()
    assert (run.returncode, news[:7]) == (0, b"Waiting")
    assert [measurement["id"] for measurement in project.listing()] == [json.loads(output)["id"]]


def test_the_client_gives_up_after_a_long_outage():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(OutageError, match="was away"):
            Client(f"http://127.0.0.1:{closed.getsockname()[1]}", "token", patience_s=0.2)
