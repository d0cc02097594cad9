PYTHON ?= python3
BIN := .venv/bin
FLOORS := .venv-floors
PYTEST := pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test lint docs floors peers

demo: .venv/installed
	$(BIN)/neuronkit sample breast-cancer | $(BIN)/neuronkit fit - --target diagnosis

test: .venv/installed-dev
	$(BIN)/$(PYTEST)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning docs build/docs
	@echo "Open build/docs/index.html"

# The tests, with the lowest version of each dependency that pyproject.toml allows.
floors: $(FLOORS)/installed
	$(FLOORS)/bin/$(PYTEST)

# The tools in the test extra have no floors, so the lowest versions are found without them.
$(FLOORS)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(FLOORS)
	$(FLOORS)/bin/python -m pip install --quiet uv
	$(FLOORS)/bin/uv pip compile --quiet --python $(FLOORS) --resolution lowest-direct --no-deps \
		--extra onnx --extra dask --extra stats pyproject.toml -o $(FLOORS)/lowest.txt
	$(FLOORS)/bin/uv pip install --quiet --python $(FLOORS) -c $(FLOORS)/lowest.txt -e '.[test]'
	touch $@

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
