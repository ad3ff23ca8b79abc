VENV := .venv
ifdef PYTHON  # beside a .venv of another version, it gets a folder of its own
VERSION := $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_python_version())')
ifneq ($(wildcard .venv/lib/python*),$(wildcard .venv/lib/python$(VERSION)))
VENV := .venv-$(VERSION)
endif
endif
PYTHON ?= python3
BIN := $(VENV)/bin
INSTALL := -m pip install --quiet --constraint requirements.lock
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: install run test lint check-install check-lower-bounds lock

install: $(VENV)/installed

run: $(VENV)/installed
	$(BIN)/softnn train

test: $(VENV)/installed
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: $(VENV)/installed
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
	.venv/bin/python scripts/lock.py > requirements.lock

$(sort .venv/installed $(VENV)/installed): pyproject.toml requirements.lock
	test -x $(@D)/bin/python || $(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(INSTALL) --editable ".[dev,pretrained,wordnet,cluster,optuna,mlflow]"
	touch $@

.venv/benchmark: .venv/installed
	.venv/bin/python $(INSTALL) --editable ".[benchmark]"
	touch $@
