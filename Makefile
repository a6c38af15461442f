# `make run` and `make test` need only Python 3.11 or later. They set up .venv themselves.
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: run test test-agents lint format train eval bench fleet faults simulate pins

run: .venv/.run  ## Serve. Options go in ARGS, as in: make run ARGS='--port 8000'
	@exec $(BIN)/passdown serve $(ARGS)

# Tests also wait, so it takes four workers to keep two cores busy. They start hundreds of processes, which would each
# compile the package if no bytecode were kept.
test: .venv/.dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 4 --dist worksteal $(ARGS)

test-agents: .venv/.dev  ## The real Codex CLI against a scripted model. This needs Linux and npm.
	$(BIN)/python -m tests.agents.run $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

train: .venv/.dev  ## The judge's weights, from the labelled text in training/.
	$(BIN)/python -m training.train

eval: .venv/.dev  ## The accuracy of the judge and of resume.
	$(BIN)/python -m tests.eval.rubric $(ARGS)

bench: .venv/.dev  ## Passdown beside etcd. Run it on a machine that is doing nothing else.
	$(BIN)/python -m tests.bench.run $(ARGS)

fleet: .venv/.dev  ## 64 scripted agents against an ideal scheduler. This too needs an idle machine.
	$(BIN)/python -m tests.bench.fleet $(ARGS)

faults: .venv/.dev  ## The long run of the fault harness.
	$(BIN)/python -m tests.faults.run $(ARGS)

simulate: .venv/.dev  ## The long run of the seeded simulation.
	$(BIN)/python -m tests.simulation.run $(ARGS)

pins:  ## Pin the dependencies again. This needs uv.
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate -o constraints.txt

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Passdown needs Python 3.11 or later. Name one: make PYTHON=/path/to/python" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[postgres]'
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[postgres,dev]'
	@touch $@ .venv/.run
