import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from cellwarden import __version__
from cellwarden.platform.settings import Settings
from cellwarden.platform.topology import Inbox
from cellwarden_services.api.settings import ApiSettings
from cellwarden_services.cli.local.install import install
from cellwarden_services.gateways import FOLDER_GATEWAYS, GATEWAYS
from cellwarden_services.gateways.settings import FolderSettings, PrinterSettings

ROOT = Path(__file__).resolve().parents[2]
WORKERS = ("fitter", "segmenter", "trainer", "inference")
SERVICES = {"api": ApiSettings} | dict.fromkeys(WORKERS, Settings)


def run(program, *arguments):
    prefix = install(["docker-compose=5.5.1", "kustomize=5.8.1"])
    command = [next(prefix.glob(f"**/{program}")), *arguments]
    environment = {"PATH": os.defpath, "HOME": str(prefix)}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def generate_secrets(file):
    subprocess.run([ROOT / "deploy" / "generate-secrets.sh", file], check=True)
    return dict(line.split("=", 1) for line in file.read_text().splitlines())


def load(service, variables, monkeypatch):
    """The settings that a service would read, none of which may be unknown to it."""
    kind = FolderSettings if service in FOLDER_GATEWAYS else SERVICES.get(service, PrinterSettings)
    for name, value in variables.items():
        if name.startswith("CELLWARDEN_"):
            assert name.removeprefix("CELLWARDEN_").lower() in kind.model_fields
            monkeypatch.setenv(name, value)
    return kind.load()


@pytest.fixture
def secrets(tmp_path):
    return generate_secrets(tmp_path / ".env")


@pytest.fixture
def compose(secrets, tmp_path):
    options = ["--env-file", tmp_path / ".env", "--profile", "*"]
    config = run("docker-compose", *options, "config", "--format", "json")
    assert (config.returncode, config.stderr) == (0, "")
    return json.loads(config.stdout)["services"]


@pytest.fixture(scope="module")
def manifests():
    return kustomize("base")


def kustomize(folder):
    build = run("kustomize", "build", f"k8s/{folder}")
    assert (build.returncode, build.stderr) == (0, "")
    return {(m["kind"], m["metadata"]["name"]): m["spec"] for m in yaml.safe_load_all(build.stdout)}


def environment_of(container, secrets):
    """As Kubernetes resolves it: `$(NAME)` sees only the variables before it."""
    resolved = {}
    for variable in container["env"]:
        if "valueFrom" in variable:
            value = secrets[variable["valueFrom"]["secretKeyRef"]["key"]]
        else:
            value = re.sub(r"\$\((\w+)\)", lambda match: resolved[match[1]], variable["value"])
        resolved[variable["name"]] = value
    return resolved


def test_secrets_are_private_differ_between_facilities_and_are_never_replaced(secrets, tmp_path):
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    assert generate_secrets(tmp_path / ".env") == secrets
    assert not set(generate_secrets(tmp_path / "other").values()) & set(secrets.values())


def test_compose_has_no_default_passwords():
    config = run("docker-compose", "--env-file", os.devnull, "config")
    assert config.returncode != 0
    assert "generate-secrets.sh" in config.stderr


@pytest.mark.parametrize("service", SERVICES)
def test_compose_gives_each_service_the_settings_it_needs(compose, service, monkeypatch):
    settings = load(service, compose[service]["environment"], monkeypatch)
    assert compose[service]["command"] == ["serve", service]
    assert (ROOT / compose[service]["build"]["dockerfile"]).is_file()
    password = compose["rabbitmq"]["environment"]["RABBITMQ_DEFAULT_PASS"]
    assert f":{password}@rabbitmq" in settings.broker_url.get_secret_value()
    key = compose["minio"]["environment"]["MINIO_ROOT_PASSWORD"]
    assert settings.blob_secret_key.get_secret_value() == key


def test_compose_publishes_only_on_loopback_and_lets_workers_scale(compose):
    ports = [port for service in compose.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert not any({"ports", "container_name"} & compose[worker].keys() for worker in WORKERS)


def test_only_the_trainers_image_has_the_training_packages(compose):
    extras = {name: compose[name]["build"].get("args", {}).get("EXTRAS") for name in SERVICES}
    assert extras == dict.fromkeys(SERVICES) | {"trainer": "train"}


def test_prometheus_scrapes_every_service():
    jobs = yaml.safe_load((ROOT / "deploy" / "prometheus.yml").read_text())["scrape_configs"]
    names = {n for j in jobs for d in j.get("dns_sd_configs", []) for n in d["names"]}
    assert names == {*SERVICES, *GATEWAYS}


def test_every_server_in_compose_has_a_health_check_and_a_volume(compose):
    for name in compose.keys() - {*SERVICES, *GATEWAYS}:
        assert compose[name]["healthcheck"]["test"]
        assert any(volume["type"] == "volume" for volume in compose[name]["volumes"])


def test_the_image_is_built_only_from_files_that_docker_is_given():
    given = set(re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    dockerfile = (ROOT / "deploy" / "Dockerfile").read_text()
    copies = re.findall(r"^COPY (?!--from)(.+) \S+$", dockerfile, re.MULTILINE)
    assert {name for copy in copies for name in copy.split()} == given
    assert all((ROOT / name).exists() for name in given)


@pytest.mark.parametrize("service", SERVICES)
def test_kubernetes_gives_each_service_the_settings_it_needs(
    manifests, secrets, service, monkeypatch
):
    (container,) = manifests["Deployment", service]["template"]["spec"]["containers"]
    settings = load(service, environment_of(container, secrets), monkeypatch)
    image = "cellwarden-trainer" if service == "trainer" else "cellwarden"
    assert container["image"] == f"{image}:{__version__}"
    assert {"name": "monitor", "containerPort": settings.monitor_port} in container["ports"]
    if service != "api":
        (trigger,) = manifests["ScaledObject", service]["triggers"]
        assert trigger["metadata"]["queueName"] == Inbox(settings, service).work
        assert trigger["metadata"]["protocol"] == "http"


def test_every_pod_has_a_probe_resources_and_its_secrets_and_is_not_root(manifests, secrets):
    pods = [spec["template"]["spec"] for spec in manifests.values() if "template" in spec]
    assert len(pods) == len(SERVICES) + 3
    for pod in pods:
        (container,) = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"]
        assert container["readinessProbe"]
        assert container["resources"].keys() == {"requests", "limits"}
        assert environment_of(container, secrets)


@pytest.mark.parametrize("gateway", FOLDER_GATEWAYS)
def test_a_gateway_only_reads_its_folder_keeps_its_spool_and_has_no_servers_password(
    compose, gateway, monkeypatch
):
    monkeypatch.setenv("CELLWARDEN_TOKEN", "cw_x")
    spec = kustomize(gateway)["StatefulSet", gateway]
    pod = spec["template"]["spec"]
    (container,) = pod["containers"]
    assert container["args"] == compose[gateway]["command"] == ["serve", gateway]
    assert container["image"] == f"cellwarden:{__version__}"
    assert container["envFrom"] == [{"secretRef": {"name": gateway}}]
    assert spec["selector"]["matchLabels"] == {"app.kubernetes.io/name": gateway}
    assert pod["securityContext"]["runAsNonRoot"]
    in_pod = {mount["mountPath"]: "readOnly" in mount for mount in container["volumeMounts"]}
    in_compose = {mount["target"]: "read_only" in mount for mount in compose[gateway]["volumes"]}
    for variables, read_only in [
        (environment_of(container, {}), in_pod),
        (compose[gateway]["environment"], in_compose),
    ]:
        settings = load(gateway, variables, monkeypatch)
        assert read_only == {str(settings.watch_folder): True, str(settings.state_folder): False}


def test_the_printer_gets_its_two_devices_without_privilege_and_keeps_its_journals(
    compose, monkeypatch
):
    monkeypatch.setenv("CELLWARDEN_TOKEN", "cw_x")
    own, pod = (
        compose["printer"],
        kustomize("printer")["StatefulSet", "printer"]["template"]["spec"],
    )
    (container,) = pod["containers"]
    assert container["args"] == own["command"] == ["serve", "printer"]
    assert {device["target"] for device in own["devices"]} == {"/dev/ttyACM0", "/dev/video0"}
    assert {"devic.es/serial", "devic.es/video"} <= container["resources"]["limits"].keys()
    assert "privileged" not in own.keys() | container["securityContext"].keys()
    for variables, (kept, *_) in [
        (
            environment_of(container, {}),
            [mount["mountPath"] for mount in container["volumeMounts"]],
        ),
        (own["environment"], [mount["target"] for mount in own["volumes"]]),
    ]:
        settings = load("printer", variables, monkeypatch)
        assert settings.printer.is_relative_to(kept)
        assert settings.state_folder.is_relative_to(kept)
