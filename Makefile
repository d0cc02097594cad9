PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks

demo: .venv/installed
	$(BIN)/neuronkit sample breast-cancer | $(BIN)/neuronkit fit - --target diagnosis

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the peers that the scripts in benchmarks/ compare with.
benchmarks: .venv/installed-dev
	$(BIN)/python -m pip install --quiet -r benchmarks/requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	touch $@ .venv/installed
