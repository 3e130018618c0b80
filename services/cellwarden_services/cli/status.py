"""`cellwarden status`: whether each process of a facility is ready."""

from concurrent.futures import ThreadPoolExecutor

import httpx
from rich import box
from rich.console import Console
from rich.table import Table

from cellwarden.assay import Strict
from cellwarden.platform import rest
from cellwarden.platform.connection import http_client
from cellwarden.platform.errors import SetupError
from cellwarden_services.cli.local.home import Home
from cellwarden_services.cli.local.roster import Entry, Roster


class Line(Strict):
    """One process; its fields are the keys of `--json`."""

    service: str
    name: str
    pid: int | None
    ready: bool
    url: str | None
    metrics_url: str | None


def of_home(home: Home) -> list[Line]:
    roster = Roster.read(home)
    if roster is None or not roster.supervisor.alive():
        raise SetupError(f"`cellwarden up` is not running in {home.path}.")
    with ThreadPoolExecutor(len(roster.entries)) as threads:
        return list(threads.map(_probe, roster.entries))


def of_remote(url: str) -> list[Line]:
    """From outside, only the API can be seen. It is ready if every server behind it is."""
    try:
        with http_client(url, timeout_s=10) as http:
            health = rest.Health.model_validate_json(http.get(f"{rest.PREFIX}/health").content)
        ready = set(health.checks.values()) == {"ok"}
    except httpx.TransportError, ValueError:
        ready = False
    return [Line(service="api", name="api", pid=None, ready=ready, url=url, metrics_url=None)]


def show(lines: list[Line], *, as_json: bool) -> None:
    if as_json:
        print("\n".join(line.model_dump_json() for line in lines))
        return
    table = Table("service", "state", "pid", "address", box=box.SIMPLE_HEAD, show_edge=False)
    for line in lines:
        state = "[green]ready" if line.ready else "[red]not ready"
        table.add_row(line.name, state, str(line.pid or ""), line.url)
    Console().print(table)


def _probe(entry: Entry) -> Line:
    return Line(
        **entry.role.model_dump(exclude={"probe"}),
        pid=entry.process.pid if entry.process.alive() else None,
        ready=entry.ready(),
    )
