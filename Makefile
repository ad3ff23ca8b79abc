PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: install run test lint check-install check-lower-bounds lock

install: .venv/installed

run: .venv/installed
	$(BIN)/softnn train

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci softnn/report/scripts

check-install: .venv/installed
	scripts/check-install

check-lower-bounds: .venv/installed
	scripts/check-lower-bounds

lock: .venv/benchmark
	$(BIN)/python scripts/lock.py > requirements.lock

.venv/installed: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable ".[dev,pretrained,wordnet,cluster,optuna,mlflow]"
	touch $@

.venv/benchmark: .venv/installed
	$(INSTALL) --editable ".[benchmark]"
	touch $@
