PYTHON ?= python3
BIN := .venv/bin
# Commands that load Django's settings must not touch the developer's own data folder.
SCRATCH := GRAPHIUM_ROOT=.venv/scratch GRAPHIUM_DATABASE_URL=
# Tests start hundreds of processes, and without stored bytecode each would compile the product anew.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q
NODE_BIN := $(CURDIR)/.checkers/node/node_modules/.bin

.PHONY: install run test test-browser test-conformance test-protocols test-release test-memory-server test-codegraph lint format generate

install: .venv/.runtime

run: .venv/.runtime
	$(BIN)/python manage.py serve $(ARGS)

test: .venv/.dev
	$(PYTEST) -n auto --maxprocesses 4 --dist worksteal $(ARGS)

test-browser: .venv/.dev
	$(PYTEST) tests/browser $(ARGS)

# All that .ci/run does, and the slow tests that it leaves out.
test-release:
	.ci/run --release

# These four need Node.js 22 and npm.
test-conformance: .venv/.dev .checkers/node
	GRAPHIUM_TEST_CONFORMANCE="$(NODE_BIN)/conformance" $(PYTEST) tests/outside_checkers $(ARGS)

test-protocols: .venv/.dev .checkers/node .checkers/python
	GRAPHIUM_TEST_CONFORMANCE="$(NODE_BIN)/conformance" GRAPHIUM_TEST_SCHEMATHESIS="$(CURDIR)/.checkers/python/bin/st" \
		$(PYTEST) -m "" tests/outside_checkers $(ARGS)

test-memory-server: .venv/.dev .checkers/node
	GRAPHIUM_TEST_MEMORY_SERVER="$(NODE_BIN)/mcp-server-memory" $(PYTEST) tests/memory_basic $(ARGS)

test-codegraph: .venv/.dev .checkers/codegraph
	GRAPHIUM_TEST_CODEGRAPH="$(CURDIR)/.checkers/codegraph/node_modules/.bin/codegraph" \
		$(PYTEST) tests/mindgraph_coding/test_code.py $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports
	$(SCRATCH) $(BIN)/python manage.py makemigrations --check --dry-run

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

generate: .venv/.dev
	$(SCRATCH) $(BIN)/python manage.py write_tool_reference .
	$(BIN)/pybabel -q compile --domain django --directory knowledge/locale
	GRAPHIUM_TEST_WRITE_COUNTS=1 $(PYTEST) tests/tools/test_query_counts.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.runtime: requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -r requirements.txt
	@touch $@

.venv/.dev: requirements-dev.txt .venv/.runtime
	$(BIN)/python -m pip install -q -r requirements-dev.txt
	@touch $@

.checkers/node:
	npm install --silent --no-package-lock --prefix $@.partial \
		@modelcontextprotocol/conformance@0.1.16 @modelcontextprotocol/server-memory@2026.8.31
	@mv $@.partial $@

.checkers/codegraph:
	npm install --silent --no-package-lock --prefix $@.partial @colbymchenry/codegraph@1.6.1
	@mv $@.partial $@

# Apart from .venv, so that its dependencies cannot move ours.
.checkers/python:
	$(PYTHON) -m venv $@ && $@/bin/python -m pip install -q schemathesis==4.32.5 || { rm -rf $@; exit 1; }
