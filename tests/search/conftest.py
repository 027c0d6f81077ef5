import subprocess
import sys
import textwrap
import time

import pytest


@pytest.fixture
def python(tmp_path):
    """python(text, *arguments) starts a script in the test's folder, and returns its process."""
    started = []

    def start(text, *arguments, **options):
        (tmp_path / "script.py").write_text(textwrap.dedent(text))
        command = [sys.executable, "script.py", *map(str, arguments)]
        options |= {"cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def eventually():
    """eventually(condition) waits for it to hold."""

    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait
