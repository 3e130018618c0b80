"""How listing and search grow from 1,000 to 100,000 samples, and what a 1 GB upload costs.

    python -m benchmarks.api_scale [SMALL_DATABASE_URL LARGE_DATABASE_URL]

Two API processes, each with its own records, answer the same requests in turn over HTTP. The
records are SQLite files unless two empty databases are named. Every sample has a copy of one
simulated result.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil
from sqlalchemy import insert

from cellwarden.assay import Source, assays
from cellwarden.learning.classes import folded
from cellwarden_services.api.records import projects, search
from cellwarden_services.api.records.database import Database
from cellwarden_services.api.records.tables import Gram, Measurement, Result, first_id_at
from cellwarden_services.cli.local import programs
from cellwarden_services.cli.local.home import Config, Home
from cellwarden_services.cli.local.install import install
from cellwarden_services.cli.local.supervisor import Supervisor

SIZES = (1_000, 100_000)
ROUNDS = 31
LINES = ("HeLa", "CHO-K1", "HEK293", "Jurkat", "MSC", "Vero", "A549", "MCF-7", "K562", "Caco-2")
START, DAYS = datetime(2026, 1, 1, tzinfo=UTC), 300
MIDDLE = first_id_at((START + timedelta(days=DAYS / 2)).timestamp())
RARE = 20
"""This many of the oldest samples have the rare name, label, instrument and state."""
REQUESTS = {
    "first page": "measurements?limit=50",
    "a page from the middle": f"measurements?limit=50&before={MIDDLE}",
    "search, common": "measurements?limit=50&search=hela",
    "search, one common letter": "measurements?limit=50&search=e",
    "search, rare": "measurements?limit=50&search=ZELLE ä",
    "search, one sample": "measurements?limit=50&search=run 000123",
    "search, absent": "measurements?limit=50&search=fibroblast",
    "search, one absent letter": "measurements?limit=50&search=µ",
    "search, absent but of common parts": "measurements?limit=50&search=hela p3 run 9",
    "label, common": "measurements?limit=50&label=HeLa",
    "label, rare": "measurements?limit=50&label=rare",
    "instrument, rare": "measurements?limit=50&instrument=rare",
    "state, rare": "measurements?limit=50&state=failed",
    "assay": "measurements?limit=50&assay=relaxometry",
    "a month": "measurements?limit=50&since=2026-03-01&until=2026-03-31",
    "search, label and instrument": "measurements?limit=20&search=run&label=HeLa&instrument=MR 0",
    "common search, rare label": "measurements?limit=50&search=run&label=rare",
    "common label, rare state": "measurements?limit=50&label=HeLa&state=failed",
    "rare label, common state": "measurements?limit=50&label=rare&state=done",
    "common search and label, no sample with both": "measurements?limit=50&search=hela&label=Vero",
    "common label and instrument, no sample with both": "measurements?label=Vero&instrument=MR 2",
    "filter menus": "facets",
    "overview": "overview",
}


def fill(url: str, count: int, values: dict[str, Any]) -> str:
    """The id of a project with this many samples."""
    database = Database(url)
    database.migrate()
    project_id = projects.find_or_create(database, "benchmark", "benchmark").id
    for first in range(0, count, 5_000):
        rows = [_sample(project_id, n, count) for n in range(first, min(first + 5_000, count))]
        results = [_result(row, values) for row in rows]
        grams = [
            g for row in rows for g in search.entries(project_id, row["id"], row["folded_name"])
        ]
        with database.transaction() as session:
            session.execute(insert(Measurement), rows)
            session.execute(insert(Result), results)
            session.connection().execute(insert(Gram), grams)
    if database.engine.dialect.name == "postgresql":
        # Autovacuum would have done this while the samples arrived.
        with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as link:
            link.exec_driver_sql("VACUUM ANALYZE")
    database.engine.dispose()
    return project_id


def _sample(project_id: str, n: int, count: int) -> dict[str, Any]:
    arrived = START + timedelta(days=DAYS * n / count)
    line, rare = LINES[n % len(LINES)], n < RARE
    name = f"{'Zelle Ä' if rare else line} p{n % 23} run {n:06}"
    key = first_id_at(arrived.timestamp())
    return {
        **dict.fromkeys(("id", "retry_key", "fingerprint", "job_id", "result_id"), key),
        "created_at": arrived,
        "project_id": project_id,
        "name": name,
        "folded_name": folded(name),
        "label": "rare" if rare else line,
        "instrument": "rare" if rare else f"MR {n % (2 if line == 'Vero' else 3)}",
        "state": "failed" if rare else "done",
        "assay": "relaxometry",
        "manifest": {},
        **dict.fromkeys(("manifest_sha256", "folded_file"), key),
        "options": {},
    }


def _result(sample: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    return {
        **dict.fromkeys(("id", "measurement_id"), sample["id"]),
        **dict.fromkeys(("manifest_sha256", "arrays_sha256"), "0" * 64),
        "parameters": {},
        "code_version": "0",
        "protocol": "benchmark",
        "values": values,
        "no_verdict": "no model",
    }


@contextmanager
def api(
    home: Home, config: Config, name: str, url: str, project_id: str
) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    program = programs.service(home, config, "api", name)
    own = {"CELLWARDEN_DATABASE_URL": url, "CELLWARDEN_API_PORT": str(config.ports[name])}
    process = subprocess.Popen(
        program.command, env={**program.environment, **own, "CELLWARDEN_LOG_LEVEL": "ERROR"}
    )
    try:
        while process.poll() is None and not program.role.answers():
            time.sleep(0.1)
        with httpx.Client(
            base_url=f"{config.url(name)}/api/v1/projects/{project_id}",
            headers={"Authorization": f"Bearer {config.owner_token}"},
            trust_env=False,
            timeout=600,
        ) as http:
            yield http, psutil.Process(process.pid)
    finally:
        process.terminate()
        process.wait()


def compare(clients: list[httpx.Client]) -> None:
    print(f"| request | rows | {SIZES[0]:,} samples, ms | {SIZES[1]:,} samples, ms | ratio |")
    print("|---|---|---|---|---|")
    for title, path in REQUESTS.items():
        times_ms: list[list[float]] = [[], []]
        rows = ["", ""]
        for _ in range(ROUNDS):
            for index, http in enumerate(clients):
                start = time.perf_counter()
                answer = http.get(path).raise_for_status()
                times_ms[index].append(1e3 * (time.perf_counter() - start))
                rows[index] = str(len(answer.json().get("items", ())))
        small, large = map(statistics.median, times_ms)
        print(f"| {title} | {', '.join(rows)} | {small:.1f} | {large:.1f} | {large / small:.2f} |")


def upload(http: httpx.Client, process: psutil.Process) -> None:
    """As a browser sends it: the file, then the request to search it."""
    before = process.memory_info().rss
    Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # Resets the peak.
    block, start = os.urandom(10**6), time.perf_counter()
    stored = http.post("files", content=(block for _ in range(1000))).raise_for_status().json()
    stored_s = time.perf_counter() - start
    batch = {"assay": "relaxometry", "files": [{"name": "large.npz", **stored}]}
    http.post("uploads", json=batch, headers={"Idempotency-Key": "1"}).raise_for_status()
    status = Path(f"/proc/{process.pid}/status").read_text()
    peak = 1024 * int(status.split("VmHWM:")[1].split()[0])
    print(
        f"\nA 1 GB upload: stored in {stored_s:.0f} s, searched by "
        f"{time.perf_counter() - start:.0f} s. The API's memory went from {before / 1e6:.0f} MB "
        f"to a peak of {peak / 1e6:.0f} MB."
    )


def main(urls: list[str]) -> None:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        assay, home = assays()["relaxometry"], Home(Path(folder))
        path, _ = assay.simulate(home.path, 0, assay.simulation(samples_per_echo=1))
        values = assay.analyse(Source(path, (path,)), assay.options()).result.model_dump(
            mode="json"
        )
        urls = urls or [f"sqlite:///{folder}/{size}.sqlite" for size in SIZES]
        ids = [fill(url, size, values) for url, size in zip(urls, SIZES, strict=True)]
        names = ["api", "api-large"]
        config = home.configure([*programs.SERVER_PORTS, *names, *(f"{n}-monitor" for n in names)])
        prefix = install(programs.SERVERS)
        servers = [programs.rabbitmq(home, config, prefix), programs.minio(home, config, prefix)]
        stack.enter_context(Supervisor(home, servers)).wait_until_ready()
        apis = [
            stack.enter_context(api(home, config, *each))
            for each in zip(names, urls, ids, strict=True)
        ]
        compare([http for http, _ in apis])
        upload(*apis[0])


if __name__ == "__main__":
    main(sys.argv[1:])
