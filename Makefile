PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable
LOWEST ?= .venv/lowest
QUICK := tests/formats tests/datasets tests/api/test_clients.py tests/api/test_chips.py \
	tests/store/test_database.py tests/store/test_postgres.py tests/test_client.py \
	tests/cli/test_files.py tests/evaluation/test_report.py tests/learner/test_scaling_out.py

.PHONY: install demo test test-lowest lint bench lock

install: .venv/installed

demo: .venv/installed
	$(BIN)/sarstream demo

# The tests start hundreds of processes, so their modules are compiled once.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q service
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# The quick tests, with every direct dependency at the lowest version that pyproject.toml allows.
test-lowest:
	uv venv --quiet --clear --python 3.11 $(LOWEST)
	uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		--requirement pyproject.toml --extra postgres --extra sicd
	uv pip freeze --quiet --python $(LOWEST) > $(LOWEST)/lowest.txt
	uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/lowest.txt --editable . \
		hypothesis psutil pytest pytest-timeout
	$(LOWEST)/bin/pytest $(QUICK)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/installed-dev
	$(INSTALL) '.[bench]'
	$(BIN)/python -m benchmarks

lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras \
		--no-header --no-annotate pyproject.toml --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/installed
