"""Runs the built programs, each test with cache folders of its own."""

import os
import subprocess

import pytest


@pytest.fixture
def run(tmp_path):
    """Looks for programs in CLPIX_BIN first. Keywords set variables, and None unsets one."""

    def run_program(*command, status=0, **variables):
        environment = {
            k: v for k, v in os.environ.items() if not k.startswith("CLPIX_CACHE")
        }
        environment["CLPIX_CACHE_DIR"] = tmp_path / "cache"
        environment["CLPIX_CACHE_SYSTEM_DIRS"] = tmp_path / "system"
        environment["POCL_CACHE_DIR"] = tmp_path / "pocl"
        environment["PATH"] = os.pathsep.join(
            [os.environ.get("CLPIX_BIN", ""), os.environ["PATH"]]
        )
        environment |= variables
        result = subprocess.run(
            [str(word) for word in command],
            env={
                name: str(value)
                for name, value in environment.items()
                if value is not None
            },
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=1200,
            check=False,
        )
        assert result.returncode == status, result.stderr
        return result

    return run_program
