import json

from typer.testing import CliRunner

from cellwarden_services.cli.main import app


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def lines(*arguments):
    run = command(*arguments, "--json")
    assert run.exit_code == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def refusal(*arguments):
    run = command(*arguments)
    assert run.exit_code == 1
    return " ".join(run.stderr.split())
