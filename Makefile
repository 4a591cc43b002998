PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-r benchmarks

run: .venv/has-app
	$(BIN)/dbscan-explorer $(ARGS)

test: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest $(ARGS)

# Needs R with its dbscan package (Debian: r-cran-dbscan).
test-r: .venv/has-test
	$(BIN)/pytest -m rlang

benchmarks: .venv/has-peers
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-app: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/has-%: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[$*]"
	touch $@
