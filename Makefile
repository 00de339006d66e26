# Each target sets up all that it needs in .venv. It takes Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup
export OPENBLAS_NUM_THREADS ?= 1

BENCHMARKS := $(addprefix bench-,paper strategies savings screening cluster \
	label_quality libraries)
ACCURACY := $(addprefix bench-,cold_start encoders setfit abstaining unfamiliar \
	one_at_a_time)
TEACHERS := $(addprefix bench-teacher_,curves budgets intervals speed)
GOALS := $(addprefix bench-goal_,classify detect find complete estimates)
FILTERS := $(addprefix bench-filter_,speed audit)
.PHONY: $(GOALS) $(FILTERS) bench-speed bench-upload_speed
.PHONY: run test test-processes test-slow test-platforms test-releases fuzz lint openapi pins
.PHONY: test-valkey test-processes-valkey
.PHONY: $(BENCHMARKS) $(ACCURACY) $(TEACHERS) bench-embedding_speed bench-endurance bench-limits

run: .venv/run.installed $(if $(findstring --encoder,$(ARGS)),.venv/embeddings.installed)
	exec $(BIN)/nextlabel serve --demo $(ARGS)

test: .venv/dev.installed
	$(PYTEST) -m "not processes" $(ARGS)

# The tests that start `nextlabel serve`, job workers or Dask.
test-processes: .venv/dev.installed
	$(PYTEST) -m processes $(ARGS)

# The same two on Valkey, without the tests whose results do not depend on the store.
NOT_OF_THE_STORE := encoders formats learning llm offline cli/test_simulate.py test_real_corpus.py
ON_VALKEY := PATH="$$PATH:$(CURDIR)/.venv/valkey/bin"
test-valkey: MARK := not processes
test-processes-valkey: MARK := processes
test-valkey test-processes-valkey: .venv/dev.installed .venv/valkey/installed
	$(ON_VALKEY) $(BIN)/python -c 'from nextlabel.store import engine; assert engine.find().name == "valkey"'
	$(ON_VALKEY) $(PYTEST) -m "$(MARK)" $(addprefix --ignore=tests/,$(NOT_OF_THE_STORE)) $(ARGS)

# These also need Chromium, Java, Node.js, redis-server and micromamba, and install from registries.
test-slow: .venv/dev.installed .venv/slow.installed .venv/embeddings.installed \
		.venv/tools/installed .venv/llama/installed .venv/go/installed
	PATH="$(CURDIR)/$(BIN):$(CURDIR)/.venv/go/bin:$$PATH:$(CURDIR)/.venv/tools/bin:$(CURDIR)/.venv/llama/bin" \
		$(PYTEST) tests/slow $(ARGS)

# These run the bridges against real servers, each in an environment of its own, and need Chromium
# and micromamba.
test-platforms: .venv/dev.installed .venv/slow.installed .venv/tools/installed \
		.venv/label-studio/installed .venv/doccano/installed
	PATH="$$PATH:$(CURDIR)/.venv/tools/bin" $(PYTEST) tests/platforms $(ARGS)

# This installs each earlier release from git history, and checks that today's code keeps its promises.
test-releases: .venv/dev.installed .venv/slow.installed
	$(BIN)/pytest tests/releases $(ARGS)

# This runs each target for ten minutes, on Linux. The first inputs are the files that tests read.
FUZZ ?= where config tables json references archives parquet
fuzz: export FUZZ_FOLDER = $(CURDIR)/.venv/fuzz
fuzz: .venv/dev.installed .venv/fuzz.installed
	$(BIN)/pytest -q -p tests.fuzz.seeds -m "not processes" tests/formats tests/loop/corpus tests/loop/teachers
	for target in $(FUZZ); do $(BIN)/python -m tests.fuzz $$target $(ARGS) || exit; done

lint: .venv/dev.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

openapi: .venv/dev.installed
	$(BIN)/python -m tests.support.openapi > openapi.yaml.new && mv openapi.yaml.new openapi.yaml

$(BENCHMARKS): bench-%: .venv/bench.installed
	$(BIN)/python -m benchmarks.$* $(or $(CORPORA),$(error Set CORPORA: see docs/benchmarks/README.md))

$(ACCURACY): bench-%: .venv/bench.installed
	$(BIN)/python -m benchmarks.accuracy.$* \
		$(or $(CORPORA),$(error Set CORPORA: see docs/benchmarks/README.md)) $(ARGS)

$(TEACHERS): bench-teacher_%: .venv/bench.installed
	$(BIN)/python -m benchmarks.teachers.$* \
		$(or $(CORPORA),$(error Set CORPORA: see docs/benchmarks/README.md))

$(GOALS): bench-goal_%: .venv/bench.installed
	$(BIN)/python -m benchmarks.goals.$* \
		$(or $(CORPORA),$(error Set CORPORA: see docs/benchmarks/README.md))

$(FILTERS): bench-filter_%: .venv/bench.installed .venv/slow.installed
	$(BIN)/python -m benchmarks.filters.$* \
		$(or $(CORPORA),$(error Set CORPORA: see docs/benchmarks/README.md))

bench-speed: .venv/bench.installed .venv/slow.installed
	$(BIN)/python -m benchmarks.speed \
		$(or $(CORPORA),$(error Set CORPORA: see docs/benchmarks/README.md)) $(ARGS)

bench-upload_speed: .venv/bench.installed
	$(BIN)/python -m benchmarks.speed.uploads \
		$(or $(CORPORA),$(error Set CORPORA: see docs/benchmarks/README.md))

bench-screening bench-goal_find: .venv/asreview/installed
bench-setfit: .venv/setfit/installed
bench-goal_estimates: .venv/ppi-python/installed

bench-embedding_speed: .venv/bench.installed
	$(BIN)/python -m benchmarks.speed.embedding $(ARGS) \
		$(or $(CORPORA),$(error Set CORPORA: see docs/benchmarks/README.md))

bench-endurance: .venv/bench.installed
	$(BIN)/python -m benchmarks.endurance

bench-limits: .venv/bench.installed
	$(BIN)/python -m benchmarks.limits $(ARGS)

# Writes requirements/ from pyproject.toml, with uv. Add ARGS=--upgrade for newer versions.
COMPILE := uv pip compile -q --universal --python-version 3.11 --generate-hashes --no-header \
	--no-annotate $(ARGS) pyproject.toml
EXTRAS := --extra cluster --extra embeddings --extra plot
pins:
	$(COMPILE) -o requirements/run.txt
	$(COMPILE) -o requirements/dev.txt -c requirements/run.txt $(EXTRAS) --group dev
	$(COMPILE) -o requirements/cluster.txt -c requirements/dev.txt --extra cluster
	$(COMPILE) -o requirements/slow.txt -c requirements/dev.txt --group slow
	$(COMPILE) -o requirements/fuzz.txt -c requirements/dev.txt --group fuzz
	$(COMPILE) -o requirements/bench.txt -c requirements/dev.txt $(EXTRAS) --group bench
	$(COMPILE) -o requirements/embeddings.txt -c requirements/slow.txt -c requirements/bench.txt \
		--extra sentence-transformers --excludes requirements/torch.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "nextlabel needs Python 3.11 or later. Try: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/valkey/installed: | .venv/dev.installed
	$(BIN)/python -m nextlabel.store.engine $(CURDIR)/.venv/valkey
	@touch $@

.venv/tools/installed: | $(BIN)/pip
	micromamba create -q -y -p $(CURDIR)/.venv/tools -c conda-forge \
		docker-compose etcd kubernetes-client kubernetes-server
	@touch $@

.venv/llama/installed: | $(BIN)/pip
	micromamba create -q -y -p $(CURDIR)/.venv/llama -c conda-forge 'llama.cpp=9222=cpu*'
	@touch $@

.venv/go/installed: | $(BIN)/pip
	micromamba create -q -y -p $(CURDIR)/.venv/go -c conda-forge 'go-nocgo=1.26'
	@touch $@

PIN_asreview := 3.0.8 buscarpy==0.0.2
PIN_doccano := 1.8.5
PIN_label-studio := 1.23.2
PIN_ppi-python := 0.2.3
.venv/asreview/installed .venv/doccano/installed .venv/label-studio/installed \
		.venv/ppi-python/installed: .venv/%/installed: | .venv/slow.installed
	$(BIN)/uv venv -q --clear --seed -p $(BIN)/python $(@D)
	$(BIN)/uv pip install -q -p $(@D) $*==$(PIN_$*)
	@touch $@

.venv/setfit/installed: requirements/torch.txt | $(BIN)/pip
	$(BIN)/python -m venv --clear $(@D)
	$(@D)/bin/pip install -q -r $< setfit==1.2.0
	@touch $@

# PyTorch has a build for each kind of hardware, so it is not locked by hash. One that is already
# in .venv is kept: see docs/how-to/encoders.md for the CPU build.
.venv/torch.installed: requirements/torch.txt | $(BIN)/pip
	$(BIN)/pip install -q -r $<
	@touch $@

.venv/embeddings.installed: | .venv/torch.installed
.venv/bench.installed: | .venv/embeddings.installed

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --require-hashes -r $<
	$(BIN)/pip install -q --no-deps -e .
	@touch $@
