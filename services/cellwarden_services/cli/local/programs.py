"""How each server and service is configured and started. Everything listens on loopback."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from cellwarden_services.cli.local.home import LOOPBACK, Config, Home, write_private
from cellwarden_services.cli.local.roster import Role

SERVERS = (
    "rabbitmq-server=4.2.5",
    "erlang=27.3.4",
    "minio-server=2025.01.20.14.49.07",
    "prometheus=2.34.0",
)
SERVER_PORTS = ("rabbitmq", "rabbitmq-metrics", "epmd", "minio", "prometheus")
_USER = "cellwarden"


@dataclass(frozen=True)
class Program:
    """A command line and its environment. Secrets go only in the second, which is private."""

    role: Role
    command: Sequence[str | Path]
    environment: Mapping[str, str | Path] = field(repr=False)


def rabbitmq(home: Home, config: Config, prefix: Path) -> Program:
    folder, ports = home.folder("rabbitmq"), config.ports
    # Read at every start. A default user is made only at the first, which may have been cut short.
    definitions = {
        "vhosts": [{"name": "/"}],
        "users": [{"name": _USER, "password": config.broker_password, "tags": []}],
        "permissions": [
            {"user": _USER, "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"}
        ],
    }
    write_private(folder / "definitions.json", json.dumps(definitions))
    settings = {
        "listeners.tcp.1": f"{LOOPBACK}:{ports['rabbitmq']}",
        "prometheus.tcp.ip": LOOPBACK,
        "prometheus.tcp.port": ports["rabbitmq-metrics"],
        "definitions.import_backend": "local_filesystem",
        "definitions.local.path": "rabbitmq/definitions.json",
        "log.console.use_colors": "off",
        # The log is also held in memory, and is replayed at each start.
        "raft.wal_max_size_bytes": 32 << 20,
    }
    text = "".join(f"{key} = {value}\n" for key, value in settings.items())
    # The package's shell scripts break on a path with a space, and hide the real process.
    arguments = (
        "-noinput -sname cellwarden@localhost -boot start_sasl -s rabbit boot +Bi +fnu "
        "+pc unicode +sbwt none +sbwtdcpu none +sbwtdio none -syslog logger [] "
        "-syslog syslog_error_logger false -kernel prevent_overlapping_partitions false"
    )
    environment: dict[str, str | Path] = {
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.defpath}",
        "HOME": folder,
        "ERL_LIBS": prefix / "lib/rabbitmq/plugins",
        "ERL_CRASH_DUMP_SECONDS": "0",
        # A lone node needs neither epmd nor a distribution port, so it has none. RabbitMQ looks
        # for them all the same, and is pointed at a port where nothing listens.
        "ERL_FLAGS": f"-start_epmd false -dist_listen false -erl_epmd_port {ports['epmd']}",
        "ERL_EPMD_PORT": str(ports["epmd"]),
        "RABBITMQ_HOME": prefix / "lib/rabbitmq",
        "RABBITMQ_NODENAME": "cellwarden@localhost",
        "RABBITMQ_CONFIG_FILE": write_private(folder / "rabbitmq.conf", text),
        "RABBITMQ_ENABLED_PLUGINS_FILE": write_private(
            folder / "plugins", "[rabbitmq_prometheus]."
        ),
        "RABBITMQ_MNESIA_BASE": folder / "data",
        "RABBITMQ_LOG_BASE": folder,
        "RABBITMQ_LOGS": "-",
        # These need not exist. Naming them keeps out the files of a RabbitMQ in /etc.
        "RABBITMQ_CONF_ENV_FILE": folder / "rabbitmq-env.conf",
        "RABBITMQ_ADVANCED_CONFIG_FILE": folder / "advanced.config",
    }
    metrics = f"{config.url('rabbitmq-metrics')}/metrics/per-object"
    role = _server("rabbitmq", None, metrics, ports["rabbitmq"])
    return Program(role, [prefix / "bin/erl", *arguments.split()], environment)


def minio(home: Home, config: Config, prefix: Path) -> Program:
    folder, url = home.folder("minio"), config.url("minio")
    role = _server("minio", url, f"{url}/minio/v2/metrics/node", f"{url}/minio/health/cluster")
    # The folder is named from the home, because MinIO reads "{" and "..." in a path as a pattern.
    arguments = ["server", "--address", urlsplit(url).netloc, "--quiet", "./minio/data"]
    environment: dict[str, str | Path] = {
        "PATH": os.defpath,
        "HOME": folder,
        "MINIO_ROOT_USER": _USER,
        "MINIO_ROOT_PASSWORD": config.blob_secret_key,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_PROMETHEUS_AUTH_TYPE": "public",
    }
    return Program(role, [prefix / "bin/minio", *arguments], environment)


def prometheus(home: Home, config: Config, prefix: Path, targets: Sequence[Role]) -> Program:
    folder, url = home.folder("prometheus"), config.url("prometheus")
    role = _server("prometheus", url, f"{url}/metrics", f"{url}/-/ready")
    groups = [
        {
            "targets": [urlsplit(target.metrics_url).netloc],
            "labels": {
                "job": target.service,
                "instance": target.name,
                "__metrics_path__": urlsplit(target.metrics_url).path,
            },
        }
        for target in (*targets, role)
    ]
    scrape = {"job_name": "cellwarden", "scrape_interval": "5s", "static_configs": groups}
    # JSON is YAML.
    file = write_private(folder / "prometheus.yml", json.dumps({"scrape_configs": [scrape]}))
    arguments = [
        f"--config.file={file}",
        f"--storage.tsdb.path={folder / 'data'}",
        "--storage.tsdb.retention.size=1GB",
        f"--web.listen-address={urlsplit(url).netloc}",
    ]
    return Program(role, [prefix / "bin/prometheus", *arguments], {})


def service(home: Home, config: Config, kind: str, name: str) -> Program:
    """One of Cellwarden's own services, started as a container would start it."""
    broker = f"{LOOPBACK}:{config.ports['rabbitmq']}"
    environment: dict[str, str | Path] = {
        "CELLWARDEN_BROKER_URL": f"amqp://{_USER}:{config.broker_password}@{broker}/%2F",
        "CELLWARDEN_BLOB_URL": config.url("minio"),
        "CELLWARDEN_BLOB_ACCESS_KEY": _USER,
        "CELLWARDEN_BLOB_SECRET_KEY": config.blob_secret_key,
    }
    if kind == "api":
        environment |= {
            "CELLWARDEN_API_PORT": str(config.ports["api"]),
            "CELLWARDEN_DATABASE_URL": home.database_url,
            "CELLWARDEN_OWNER_TOKEN": config.owner_token,
        }
    return _served(home, config, kind, name, environment)


def folder_gateway(home: Home, config: Config, name: str, token: str) -> Program:
    watching = {"CELLWARDEN_WATCH_FOLDER": home.watched(name)}
    return _served(home, config, name, name, _as_gateway(home, config, name, token) | watching)


def printer_gateway(home: Home, config: Config, name: str, token: str, folder: Path) -> Program:
    own: dict[str, str | Path] = {
        "CELLWARDEN_PRINTER": folder,
        "CELLWARDEN_INSTRUMENT": name,
        # The token's own project is meant, which for the demo's is not the usual one.
        "CELLWARDEN_PROJECT": "",
    }
    return _served(home, config, "printer", name, _as_gateway(home, config, name, token) | own)


def _as_gateway(home: Home, config: Config, name: str, token: str) -> dict[str, str | Path]:
    """It reaches the API alone, with a token for one project."""
    return {
        "CELLWARDEN_URL": config.url("api"),
        "CELLWARDEN_TOKEN": token,
        "CELLWARDEN_STATE_FOLDER": home.gateway(name),
    }


def _served(
    home: Home, config: Config, kind: str, name: str, own: Mapping[str, str | Path]
) -> Program:
    monitor = config.url(f"{name}-monitor")
    role = Role(
        service=kind,
        name=name,
        url=config.url(name) if name in config.ports else monitor,
        metrics_url=f"{monitor}/metrics",
        probe=f"{monitor}/health",
    )
    environment: dict[str, str | Path] = {
        **os.environ,
        "TMPDIR": home.scratch,
        "CELLWARDEN_HOST": LOOPBACK,
        "CELLWARDEN_MONITOR_PORT": str(config.ports[f"{name}-monitor"]),
        **own,
    }
    # -P keeps the working folder, which holds one named "minio", off the import path.
    command = [sys.executable, "-P", "-m", "cellwarden_services.cli", "serve", kind]
    return Program(role, command, environment)


def _server(name: str, url: str | None, metrics_url: str, probe: str | int) -> Role:
    return Role(service=name, name=name, url=url, metrics_url=metrics_url, probe=probe)
