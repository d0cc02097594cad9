"""Runs every example in the README, the docs and the docstrings.

Each page runs from top to bottom in an empty folder. `python` blocks are executed, `pycon` blocks
are doctests, `console` blocks are commands with their output, and a block with a title is a file.
The pages in docs/api say what is public, and each such object must be documented in full.
"""

import dataclasses
import doctest
import importlib
import inspect
import os
import re
import subprocess
import sys
from ast import literal_eval
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from numpydoc.docscrape import NumpyDocString

import neuronkit
from neuronkit.core.card import Card

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = sorted(
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in (ROOT / "src").rglob("*.py")
    if re.search(r"(?m)^ *>>> ", path.read_text("utf-8"))
)
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
DIRECTIVE = re.compile(r"\.\. auto\w+:: ([\w.]+).*\n(?:   :members:((?:.*,\n)*.*))?")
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


def links(text):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", BLOCK.sub("", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_page_links_lead_somewhere(page):
    for path, anchor in links(page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_and_the_site_list_every_page_in_one_order():
    table = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    in_readme = [Path(path).stem for path, _ in links(table)]
    in_site = re.findall(r"(?m)^[a-z-]+$", (ROOT / "docs/index.md").read_text("utf-8"))
    assert in_readme == in_site
    assert {*in_readme, "README", "index"} == {page.stem for page in PAGES}


@pytest.mark.parametrize("module", MODULES)
def test_docstring_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(importlib.import_module(module), optionflags=FLAGS)
    assert results.attempted
    assert not results.failed


def public_objects():
    """Each object in the API reference, by its full name, with the methods that are shown."""
    found = {}
    for page in sorted((ROOT / "docs/api").glob("*.rst")):
        for name, methods in DIRECTIVE.findall(page.read_text("utf-8")):
            module, _, last = name.rpartition(".")
            one = getattr(importlib.import_module(module), last, None)
            one = one or importlib.import_module(name)
            if inspect.ismodule(one):
                found |= {f"{name}.{own}": (getattr(one, own), []) for own in exported(one)}
            else:
                found[name] = (one, re.findall(r"\w+", methods))
    return found


def exported(module):
    own = inspect.getmembers(module, lambda one: inspect.getmodule(one) is module)
    return getattr(module, "__all__", [name for name, _ in own if not name.startswith("_")])


def described(one, *sections):
    """The names that have a description in these sections."""
    text = NumpyDocString(inspect.getdoc(one) or "")
    assert text["Summary"], one
    entries = [entry for section in sections for entry in text[section] if entry.desc]
    return {name.strip(" *") for entry in entries for name in entry.name.split(",")}


def parameters(one):
    return set(inspect.signature(one).parameters) - {"self"}


def examples(one):
    return "\n".join(NumpyDocString(inspect.getdoc(one) or "")["Examples"])


PUBLIC = public_objects()
ESTIMATORS = [name for name, (_, methods) in PUBLIC.items() if "fit" in methods]


def test_the_api_reference_has_every_public_name():
    shown = [one for one, _ in PUBLIC.values()]
    for name in neuronkit.__all__:
        one = getattr(neuronkit, name)
        wanted = [getattr(one, own) for own in exported(one)] if inspect.ismodule(one) else [one]
        assert all(each in shown for each in wanted), name


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_object_documents_each_parameter_with_an_example(name):
    one, methods = PUBLIC[name]
    assert ">>> " in examples(one)
    assert "As for `" not in one.__doc__, "@composed has not filled in an entry"
    if dataclasses.is_dataclass(one) and not described(one, "Parameters"):
        fields = {field.name for field in dataclasses.fields(one) if field.name[0] != "_"}
        assert fields - described(one, "Attributes") == set()
        assert all(hasattr(one, own) for own in described(one, "Attributes") - fields)
    elif not (inspect.isclass(one) and issubclass(one, Exception | Card)):
        assert described(one, "Parameters") == parameters(one)
        for entry in NumpyDocString(inspect.getdoc(one))["Parameters"]:
            if stated := entry.type.partition(", default ")[2]:
                assert inspect.signature(one).parameters[entry.name].default == literal_eval(stated)
    for own in methods:
        method = getattr(one, own)
        assert described(method, "Parameters") == parameters(method), own
        # An inherited method may have its example on another class that shares it.
        owners = [other for other, _ in PUBLIC.values() if getattr(other, own, None) is method]
        assert examples(method) or any(f".{own}(" in examples(other) for other in owners), own


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_documents_each_method_and_fitted_attribute(name):
    estimator, methods = PUBLIC[name]
    y = pd.DataFrame({"event": [False, True] * 20, "time": [5, 1, 4, 2] * 10})
    model = estimator().fit(
        {"dose": [1, 3, 2, 4] * 10}, y if "predict_risk" in methods else y["event"] * 1
    )
    fitted = {own for own in dir(model) if re.fullmatch(r"[a-z]\w*_", own)}
    assert described(estimator, "Attributes") == fitted
    ours = {
        own
        for own, method in inspect.getmembers(estimator, inspect.isroutine)
        if own[0] != "_" and method.__module__.startswith("neuronkit.")
    }
    assert set(methods) == ours
