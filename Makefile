PYTHON ?= python3
BIN := .venv/bin
FOLDERS := cli common figures simulations verify

.PHONY: reproduce test test-slow test-thorough lint explore bench docs

reproduce: .venv/has-core
	$(BIN)/triply reproduce

test: .venv/has-dev
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test-slow: .venv/has-dev
	$(BIN)/pytest -n 2 --dist worksteal -m slow

test-thorough: .venv/has-dev
	$(BIN)/pytest -n 2 --hypothesis-profile=thorough

lint: .venv/has-dev .links
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.links $(BIN)/lint-imports --no-cache

explore: .venv/has-explore
	$(BIN)/triply explore

bench: .venv/has-bench
	$(BIN)/python benchmarks/compare.py

# Refreshes the committed report and figures.
docs: .venv/has-core
	$(BIN)/triply figures --out figures/rendered --fresh
	$(BIN)/triply report --figures figures/rendered --out paper_checks.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable . pytest
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

# mypy, import-linter and editors find the folders under their installed names here.
.links:
	mkdir -p .links/triply
	for folder in $(FOLDERS); do ln -s ../../$$folder .links/triply/$$folder; done
