import json
import subprocess
import sys
from pathlib import Path

CONFIG = """
seed = 0
[generation]
database = "none"
max-examples = 10
[phases.stateful]
enabled = false
[parameters]
{parameters}
# Once deleted, these two would be out of the other operations' reach.
[[operations]]
include-path-regex = "_id}}/delete$"
parameters = {{ "path.experiment_id" = "{spare}", "path.machine_id" = "{spare}" }}
"""


def test_schemathesis_finds_no_server_error(up, project, tmp_path):
    measurement_id, *_ = project.teach(tmp_path)
    model = project.json("GET", f"/models/{project.train()}")
    # With ids made up, nearly every request would end at "no such project".
    real = {
        "project_id": project.id,
        "measurement_id": measurement_id,
        "training_id": model["training_id"],
        "experiment_id": project.small_screen("fuzzed"),
        "assay": "colonies",
        "machine_id": project.pretend_printer("fuzzed"),
    }
    parameters = "\n".join(f'"path.{name}" = {json.dumps(value)}' for name, value in real.items())
    # A gateway's contact would be held for as long as it asks.
    parameters += '\n"query.wait_s" = 0'
    (tmp_path / "schemathesis.toml").write_text(
        CONFIG.format(parameters=parameters, spare="0" * 32)
    )
    command = [
        Path(sys.executable).with_name("schemathesis"),
        *("run", f"{up.url}/api/v1/openapi.json", "--checks", "not_a_server_error"),
        *("--header", f"Authorization: Bearer {up.config.owner_token}"),
        # Its wrong passwords must not use up the tries of the other tests' address.
        *("--header", "X-Forwarded-For: fuzzer"),
    ]
    environment = {"NO_PROXY": "127.0.0.1", "COLUMNS": "150"}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    print(run.stdout)
    assert run.returncode == 0, run.stderr
    assert len(project.json("GET", "/tokens")) > 1
