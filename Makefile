# Each target sets up all that it needs in .venv. It takes Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup
export OPENBLAS_NUM_THREADS ?= 1

.PHONY: run test test-slow lint openapi pins bench-paper bench-speed

run: .venv/run.installed
	exec $(BIN)/nextlabel serve --demo $(ARGS)

test: .venv/dev.installed
	$(PYTEST) -m "not slow"

# Installs from package registries, and drives a browser.
test-slow: .venv/dev.installed
	$(PYTEST) -m slow

lint: .venv/dev.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

openapi: .venv/dev.installed
	$(BIN)/python -m tests.support.openapi > openapi.yaml.new && mv openapi.yaml.new openapi.yaml

bench-paper bench-speed: bench-%: .venv/bench.installed
	$(BIN)/python -m benchmarks.$* $(or $(CORPORA),$(error Set CORPORA: see docs/benchmarks.md))

# Writes requirements/ from pyproject.toml, with uv. Add ARGS=--upgrade for newer versions.
COMPILE := uv pip compile -q --universal --python-version 3.11 --generate-hashes --no-header \
	--no-annotate $(ARGS) pyproject.toml
pins:
	$(COMPILE) -o requirements/run.txt
	$(COMPILE) -o requirements/dev.txt -c requirements/run.txt --group dev
	$(COMPILE) -o requirements/bench.txt -c requirements/dev.txt --group bench

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "nextlabel needs Python 3.11 or later. Try: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --require-hashes -r $<
	$(BIN)/pip install -q --no-deps -e .
	@touch $@
