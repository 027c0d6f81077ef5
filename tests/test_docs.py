"""Every example in the README and the manual runs.

A page's Python blocks and `$ swarmkit` lines run in order, as one script. A block with a title
is a file of that name. Other blocks are only shown.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import swarmkit as sk

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED = sorted(ROOT.glob("tests/released/docs/*.md"))  # the examples of 0.1.0
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", PAGES + RELEASED, ids=lambda page: page.relative_to(ROOT).as_posix()
)
def test_the_examples_run(page, tmp_path):
    script = ["import subprocess"]
    for language, title, text in BLOCK.findall(page.read_text("utf-8")):
        if title:
            (tmp_path / title).write_text(text, "utf-8")
        elif language == "python":
            script.append(text)
        elif language == "console":
            for line in re.findall(r"^\$ (swarmkit .*)", text.replace("\\\n", ""), re.MULTILINE):
                command = [sys.executable, "-m", *shlex.split(line, comments=True)]
                script.append(f"subprocess.run({command!r}, check=True)")
    (tmp_path / "examples.py").write_text("\n".join(script), "utf-8")
    assert subprocess.run([sys.executable, "examples.py"], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", sk.__all__)
def test_each_public_name_is_documented(name):
    assert getattr(sk, name).__doc__
    assert f"`{name}" in (ROOT / "docs/reference.md").read_text("utf-8")
