PYTHON ?= python$(shell cat .python-version)
EXTRAS ?= dev
BIN := .venv/bin

.PHONY: demo test test-slow test-all lint

demo: .venv/installed
	$(BIN)/indexer demo

test: .venv/installed-$(EXTRAS)
	$(BIN)/pytest -m "not slow"

test-slow: .venv/installed-$(EXTRAS)
	$(BIN)/pytest -m slow

test-all: test test-slow

lint: .venv/installed-$(EXTRAS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable ".[$*]"
	touch $@ .venv/installed
