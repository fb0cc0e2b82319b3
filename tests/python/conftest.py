"""These tests run on an installed clpix: test_pip.py installs one, and then runs them."""

import numpy as np
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(16)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
