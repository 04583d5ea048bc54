PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode

.PHONY: demo up test test-services lint bench lock schema

demo: .venv/installed
	$(BIN)/driftline demo

up: .venv/installed
	$(BIN)/driftline up

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-services: .venv/installed-dev
	scripts/install_services.sh
	$(BIN)/pytest -m services

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(INSTALL) --constraint requirements.txt imbalanced-learn
	$(BIN)/python -m benchmarks $(DATA)

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra postgres --extra s3 --extra slack --extra celery pyproject.toml --output-file requirements.txt

schema: .venv/installed
	$(BIN)/python scripts/write_schema.py

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --constraint requirements.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --constraint requirements.txt --editable '.[dev]'
	touch $@ .venv/installed
