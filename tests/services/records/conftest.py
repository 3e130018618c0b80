import os
import shutil
import subprocess
import tempfile
import uuid

import pytest
import sqlalchemy

from cellwarden_services.api.records.database import Database
from cellwarden_services.cli.local.install import install


@pytest.fixture(scope="session")
def postgres():
    """A real PostgreSQL. For root it has to run as nobody, and so outside root's home."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        with pytest.MonkeyPatch.context() as patch:
            if user:
                patch.setenv("XDG_CACHE_HOME", folder)
                shutil.chown(folder, user)
            prefix = install(["postgresql=18.6"])

        def run(program, *arguments):
            command = [prefix / "bin" / program, "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, env={"TZ": "UTC0"}, check=True)

        run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8")
        options = f"-c listen_addresses= -c unix_socket_directories={folder} -c timezone=XYZ-5"
        run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")
        try:
            yield sqlalchemy.make_url(f"postgresql+psycopg://test@/postgres?host={folder}")
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    url = f"sqlite:///{tmp_path}/records.sqlite"
    if request.param == "postgres":
        server, name = request.getfixturevalue("postgres"), f"test_{uuid.uuid4().hex}"
        engine = sqlalchemy.create_engine(server, poolclass=sqlalchemy.NullPool)
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        url = server.set(database=name).render_as_string()
    database = Database(url)
    database.migrate()
    yield database
    database.engine.dispose()
