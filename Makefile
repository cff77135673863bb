# pye57 and scikit-image have no build for a later Python.
PYTHON ?= python$(file < .python-version)
PORT ?= 8000
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint requirements.lock

.PHONY: run test install programs lint bench lock

run: .venv/.installed frontend/static/app.js
	@exec $(BIN)/fissura serve --port $(PORT)

# The tests start many processes, which should not each compile the source.
# Three workers keep two cores busy while a test waits for its server. A fourth process runs the
# tests of the team's stack.
test: install programs
	@$(BIN)/python tests/chromium.py
	@$(BIN)/python -m compileall -q platform crackgen labelling inference
	@export OMP_NUM_THREADS=1; report=$$(mktemp); \
	FISSURA_TEST_STACK=team $(BIN)/pytest -m "both_stacks or team" > $$report 2>&1 & team=$$!; \
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder; embedded=$$?; \
	wait $$team; team=$$?; \
	echo "On PostgreSQL, Redis and S3:"; cat $$report; rm $$report; exit $$((embedded + team))

install: .venv/.installed-dev frontend/static/app.js

programs: | $(BIN)/python
	@$(BIN)/python -m tests.programs

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm run --silent lint

bench: install
	$(BIN)/python -m benchmarks

# Pins what is installed now, but for what differs between the builds of torch.
lock: install
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -Ev '^(nvidia-|cuda-|triton=)' > requirements.lock

$(BIN)/python:
	@command -v $(PYTHON) > /dev/null || { echo "Fissura needs $(PYTHON). Install it, or name it: make run PYTHON=/path/to/python. See docs/operations.md#python"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing Python packages. The first time takes a few minutes."
	$(PIP) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/.installed

node_modules/.package-lock.json: package.json package-lock.json
	@command -v npm > /dev/null || { echo "Fissura needs Node 26 or later, with npm."; exit 1; }
	npm ci --no-audit --no-fund

frontend/static/app.js: node_modules/.package-lock.json $(shell find frontend/src -type f)
	rm -rf frontend/static
	npm run --silent build
