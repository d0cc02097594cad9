PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs peers

demo: .venv/installed
	$(BIN)/neuronkit sample breast-cancer | $(BIN)/neuronkit fit - --target diagnosis

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning docs build/docs
	@echo "Open build/docs/index.html"

# The peers that benchmarks/ compares with need older libraries, so they get their own environment.
peers:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet -e '.[dev]' -r benchmarks/requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	touch $@ .venv/installed
