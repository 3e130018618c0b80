"""`cellwarden up`: a whole facility on this machine."""

import os
import shutil
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from cellwarden.platform import rest
from cellwarden.platform.errors import SetupError
from cellwarden_services.cli import demo_screen
from cellwarden_services.cli.demo import PROJECT, run_demo
from cellwarden_services.cli.local import programs, roster
from cellwarden_services.cli.local.credentials import gateway_tokens
from cellwarden_services.cli.local.home import Config, Home
from cellwarden_services.cli.local.install import install
from cellwarden_services.cli.local.supervisor import Supervisor
from cellwarden_services.cli.local.welcome import welcome
from cellwarden_services.gateways import FOLDER_GATEWAYS

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_Printers = dict[str, tuple[str, Path]]
"""Each one's project and folder, by its name."""


def up(
    home: Home, *, fitters: int, demo: Sequence[str], printer: Path | None, then_exit: bool
) -> None:
    """`demo` names the assays to demonstrate."""
    for number in _STOP_SIGNALS:
        # Under nohup, a closed terminal is no reason to stop.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    try:
        with home.claim():
            project = os.environ.get("CELLWARDEN_PROJECT") or "default"
            printers = _printers(home, project, printer, demo)
            config, supervisor = _prepare(home, fitters, project, printers)
            with supervisor:
                print(f"Starting in {home.path} ...", file=sys.stderr, flush=True)
                supervisor.wait_until_ready()
                print(f"Cellwarden is ready at {config.url('api')}", flush=True)
                print(welcome(home), flush=True)
                for name in FOLDER_GATEWAYS:
                    watched = home.watched(name)
                    print(
                        f"The {name} gateway takes files for {project} from {watched}", flush=True
                    )
                if demo:
                    run_demo(home, config, demo)
                if not then_exit:
                    print("Ctrl-C stops it.", file=sys.stderr, flush=True)
                while not then_exit:
                    time.sleep(1)
                    supervisor.check()
                _ignore_stop_signals()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
    except OSError as error:
        raise SetupError(f"Cannot run in {home.path}: {error}.") from error


def _prepare(
    home: Home, fitters: int, project: str, printers: _Printers
) -> tuple[Config, Supervisor]:
    roster.clear(home)
    kinds = {"api": "api"} | {f"fitter-{n + 1}": "fitter" for n in range(fitters)}
    kinds |= {kind: kind for kind in ("segmenter", "trainer", "inference")}
    monitors = (f"{name}-monitor" for name in (*kinds, *FOLDER_GATEWAYS, *printers))
    config = home.configure([*programs.SERVER_PORTS, "api", *monitors])
    prefix = install(programs.SERVERS)
    shutil.rmtree(home.scratch)
    services = [programs.service(home, config, kind, name) for name, kind in kinds.items()]
    for name, token in gateway_tokens(home, project, FOLDER_GATEWAYS).items():
        services.append(programs.folder_gateway(home, config, name, token))
    for name, (own_project, folder) in printers.items():
        token = gateway_tokens(home, own_project, [name])[name]
        services.append(programs.printer_gateway(home, config, name, token, folder))
    servers = [programs.rabbitmq(home, config, prefix), programs.minio(home, config, prefix)]
    targets = [program.role for program in servers + services]
    servers.append(programs.prometheus(home, config, prefix, targets))
    return config, Supervisor(home, servers, services)


def _printers(home: Home, project: str, asked_for: Path | None, demo: Sequence[str]) -> _Printers:
    printers = {rest.PRINTER: (project, asked_for.resolve())} if asked_for else {}
    if rest.SCREEN_ASSAY in demo:
        bench = home.gateway(demo_screen.PRINTER) / "bench"
        demo_screen.set_up_bench(bench)
        printers[demo_screen.PRINTER] = PROJECT, bench
    return printers


def _interrupt(*_: object) -> NoReturn:
    _ignore_stop_signals()
    raise KeyboardInterrupt


def _ignore_stop_signals() -> None:
    """A second Ctrl-C must not cut short the stopping that the first began."""
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
