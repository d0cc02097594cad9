"""Runs every example in the README, the docs and the docstrings.

Each page runs from top to bottom in an empty folder. `python` blocks are executed, `pycon` blocks
are doctests, `console` blocks are commands with their output, and a block with a title is a file.
"""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = sorted(
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in (ROOT / "src").rglob("*.py")
    if re.search(r"(?m)^ *>>> ", path.read_text("utf-8"))
)
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_commands(block):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, shown = re.match(r"((?:.*\\\n)*.*)\n((?s:.*))", entry).groups()
        done = subprocess.run(
            command,
            shell=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={**os.environ, "PATH": path},
        )
        assert "Traceback" not in done.stdout, done.stdout
        if shown.strip():
            printed = re.sub(r"Compiling for this machine.*\n", "", done.stdout)
            same = doctest.OutputChecker().check_output(shown, printed, FLAGS)
            assert same, f"$ {command}\n{done.stdout}"
        else:
            assert done.returncode == 0, f"$ {command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_examples(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for language, title, block in BLOCK.findall(page.read_text("utf-8")):
        if title:
            Path(title).write_text(block, "utf-8")
        elif language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs
        elif language == "console":
            run_commands(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("module", MODULES)
def test_docstring_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(importlib.import_module(module), optionflags=FLAGS)
    assert results.attempted
    assert not results.failed
