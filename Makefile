PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export DVC_NO_ANALYTICS := 1

# tests/conftest.py groups the tests that share fixtures, and puts the longest groups first.
PYTEST := "$(BIN)/pytest" --numprocesses 2 --dist loadgroup --no-loadscope-reorder

.PHONY: repro test test-full lint install

repro: install
	"$(BIN)/python" scripts/fetch_corpus.py
	"$(BIN)/dvc" repro

test: install
	$(PYTEST) -m "not slow"

test-full: install
	"$(BIN)/pip" install --no-deps fairseq==0.12.2 bitarray
	"$(BIN)/pip" install --constraint requirements.lock 'ray[train]==2.61.0'
	$(PYTEST)

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/lint-imports" --no-cache
	"$(BIN)/mypy"

install: .venv/installed

.venv/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "domainmt needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --requirement requirements.lock
	.venv/bin/pip install --quiet --no-deps --editable .
	.venv/bin/python -m domainmt.project.rehearsal
	touch $@
