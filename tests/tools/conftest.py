"""The programs under test come from CLPIX_BIN, or else from the PATH."""

import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """The tests share one program cache, which is not the user's."""
    with pytest.MonkeyPatch.context() as patch:
        if "CLPIX_BIN" in os.environ:
            patch.setenv(
                "PATH", os.path.abspath(os.environ["CLPIX_BIN"]), prepend=os.pathsep
            )
        if "CLPIX_CACHE_DIR" not in os.environ:
            patch.setenv("CLPIX_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
