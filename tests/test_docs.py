"""Every example in the README and the manual runs.

A page's Python blocks run in order as one script, and its `$ swarmkit` lines after that. A block
with a title is a file of that name. Other blocks are only shown.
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
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def run(arguments, folder):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"{arguments}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    script, commands = [], []
    for language, title, text in BLOCK.findall(page.read_text("utf-8")):
        if title:
            (tmp_path / title).write_text(text, "utf-8")
        elif language == "python":
            script.append(text)
        elif language == "console":
            commands += re.findall(r"^\$ (swarmkit .*)", text.replace("\\\n", ""), re.MULTILINE)
    (tmp_path / "examples.py").write_text("\n".join(script), "utf-8")
    run(["examples.py"], tmp_path)
    for command in commands:
        run(["-m", *shlex.split(command, comments=True)], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", sk.__all__)
def test_each_public_name_is_documented(name):
    assert getattr(sk, name).__doc__
    assert f"`{name}" in (ROOT / "docs/reference.md").read_text("utf-8")
