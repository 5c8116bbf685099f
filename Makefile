PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
DEV_READY := .venv/dev-ready

.PHONY: demo test test-live lint format bench

demo: $(READY)
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/support/demo.sh

test: $(DEV_READY)
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -n auto --dist worksteal -q

test-live: $(DEV_READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[chdb]'
	$(BIN)/pytest -m live

lint: $(DEV_READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(DEV_READY)
	$(BIN)/ruff check --fix --quiet --exit-zero
	$(BIN)/ruff format

bench: $(DEV_READY)
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.verdicts

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(DEV_READY): $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
