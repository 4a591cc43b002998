PYTHON ?= python3
BIN := .venv/bin
TSC := .venv/node_modules/.bin/tsc
AXE := .venv/node_modules/axe-core
UV := $(BIN)/uv
# One folder deeper, or that Python would take the pyvenv.cfg in .venv for its own.
WINDOWS := .venv/windows/python
WINDOWS_TESTS := tests/core dbscan_explorer/api $(addprefix tests/explorer/test_,api.py child_process.py cli.py serve.py)

.PHONY: run test before-tests check compile-kernels compile-umap test-r test-lowest test-newest test-windows fuzz benchmarks

run: .venv/has-app
	$(BIN)/dbscan-explorer $(ARGS)

# Python may keep its bytecode, or each server that a test starts would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

# The two workers fill both cores, and OpenBLAS's threads would spin while they wait for one.
test: before-tests
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

before-tests:
	$(MAKE) --no-print-directory --jobs 2 compile-umap check compile-kernels

check: .venv/has-test $(AXE)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(TSC) --checkJs

# These two fill Numba's caches once. Otherwise each worker and each server would compile the same code.
compile-kernels: .venv/has-test
	$(BIN)/python -m dbscan_core.warm_up

compile-umap: .venv/has-test
	$(BIN)/python -c "from dbscan_explorer.ui.server.startup import compile_umap; compile_umap()"

# Needs R with its dbscan package (Debian: r-cran-dbscan).
test-r: .venv/has-test
	$(BIN)/pytest -m rlang

# The tests without a browser, with each dependency at its lowest declared version, or on the newest Python
# that Numba supports.
test-lowest: OTHER_PYTHON := 3.11
test-lowest: RESOLUTION := lowest-direct
test-newest: OTHER_PYTHON := 3.15
test-newest: RESOLUTION := highest
test-lowest test-newest: $(UV)
	$(UV) venv --quiet --clear --python $(OTHER_PYTHON) .venv/$@
	$(UV) pip compile --quiet --python .venv/$@ --resolution $(RESOLUTION) requirements.txt -o .venv/$@/pins.txt
	$(UV) pip install --quiet --python .venv/$@ --constraint .venv/$@/pins.txt -e ".[test]"
	.venv/$@/bin/pytest --ignore tests/browser $(ARGS)

# The Windows builds of Python and of every dependency, under Wine. Needs micromamba, and Debian's wine and wine64.
# Tests that read workbooks are left out, since python-calamine needs a library that Wine 8 lacks.
test-windows: .venv/has-test $(WINDOWS)/has-packages
	scripts/wine_python.sh $(WINDOWS) -m pytest -k "not workbook and not xlsx" $(or $(ARGS),$(WINDOWS_TESTS))
	WINDOWS_PYTHON="scripts/wine_python.sh $(WINDOWS)" $(BIN)/pytest tests/browser/test_windows.py

# Python's platform module can do without WMI, which fails under Wine.
$(WINDOWS)/python.exe:
	CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix $(abspath $(WINDOWS)) --platform win-64 \
		--channel conda-forge python=3.12 ucrt
	rm $(WINDOWS)/DLLs/_wmi.pyd

$(WINDOWS)/has-packages: requirements.txt | $(WINDOWS)/python.exe $(UV)
	$(UV) pip install --quiet --target $(WINDOWS)/Lib/site-packages --python-platform windows --python-version 3.12 \
		--only-binary :all: --requirements requirements.txt pytest openpyxl websockets
	touch $@

# Ten minutes for each parser.
fuzz: .venv/has-test .venv/has-fuzz
	$(BIN)/python -m fuzz $(ARGS)

benchmarks: .venv/has-peers
	$(BIN)/python -m benchmarks $(ARGS)

# One install for both: npm removes the packages that it is not asked for.
$(AXE): | $(BIN)/python
	npm install --silent --no-save --no-package-lock --prefix .venv typescript@5 axe-core@4

$(UV): | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-app: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/has-%: requirements.txt pyproject.toml | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python -e ".[$*]"
	touch $@
