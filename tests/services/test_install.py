import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from cellwarden.platform.errors import SetupError
from cellwarden_services.cli.local.install import COMPLETE, install

SMALL = ["kustomize=5.8.1"]


def test_an_install_that_was_cut_short_is_redone_once_by_two_at_a_time(
    tmp_path, monkeypatch, capfd
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    prefix = install(SMALL)
    (prefix / COMPLETE).unlink()
    (prefix / "bin" / "kustomize").write_bytes(b"")
    capfd.readouterr()
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(install, [SMALL, SMALL])) == [prefix, prefix]
    assert capfd.readouterr().err.count("Installing") == 1
    assert b"5.8.1" in subprocess.check_output([prefix / "bin" / "kustomize", "version"])


def test_a_cache_that_cannot_be_written_is_reported(tmp_path, monkeypatch, capfd):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with pytest.raises(SetupError):
        install(SMALL)
    assert "Not a directory" in capfd.readouterr().err
