import uuid

import pytest

from cellwarden_services.cli.local import programs
from cellwarden_services.cli.local.home import Home
from cellwarden_services.cli.local.install import install
from cellwarden_services.cli.local.supervisor import Supervisor
from tests.platform.probes import settings_of


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """A real RabbitMQ and MinIO, installed and run as `cellwarden up` does."""
    home = Home(tmp_path_factory.mktemp("servers"))
    config, prefix = home.configure(programs.SERVER_PORTS), install(programs.SERVERS)
    pair = [programs.rabbitmq(home, config, prefix), programs.minio(home, config, prefix)]
    with Supervisor(home, pair) as supervisor:
        supervisor.wait_until_ready()
        yield config


@pytest.fixture
def settings(servers):
    """Queues and a bucket that no other test uses."""
    namespace = f"test-{uuid.uuid4().hex}"
    return settings_of(servers, namespace=namespace, monitor_port=0, retry_delays_s=(0.05, 0.1))
