PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install -qq $(PIP_FLAGS) --editable
WINDOWS_TESTS := $(patsubst %,tests/test_%.py,portability guard public_suites) plugins/workers/tests/test_workers.py \
	plugins/analysis/tests/test_check.py

.PHONY: run test test-windows lint check benchmark benchmark-commands clean

run: $(VENV)/.base  ## Score the bundled rules on the bundled notes. ARGS="--data notes" adds flags.
	@$(BIN)/benchreg run sdoh-extraction $(ARGS)

test: $(VENV)/.dev  ## Run the tests.
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

test-windows: | $(BIN)/pip  ## Run the tests of processes, files and commands under Wine. It needs wine and micromamba.
	PYTHON=$(BIN)/python tests/under_wine.sh -m pytest -q -p no:cacheprovider $(WINDOWS_TESTS) $(ARGS)

lint: $(VENV)/.dev  ## Run ruff on all code, and strict mypy and import-linter on the source.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

check: $(VENV)/.base  ## Check the bundled suites against their committed reports.
	$(BIN)/benchreg check

benchmark: $(VENV)/.dev  ## Measure the table in docs/evidence.md.
	$(BIN)/python benchmarks/speed.py $(ARGS)

benchmark-commands: $(VENV)/.dev  ## Time every command and suite, on a small and a large input.
	$(BIN)/python benchmarks/commands.py $(ARGS)

clean:
	rm -rf $(VENV)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "benchreg needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	@$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/pip
	@echo "Installing benchreg into $(VENV)." >&2
	@$(INSTALL) .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	@echo "Installing benchreg and its development packages into $(VENV). This takes a minute or two." >&2
	@$(INSTALL) ".[dev]"
	@touch $@ $(VENV)/.base
