PYTHON ?= $(shell command -v python3.11 || echo python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint reference bench

demo: .venv/.core
	$(BIN)/heatward demo

test: .venv/.everything
	$(BIN)/pytest --numprocesses 2

lint: .venv/.everything
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.everything .venv/peers/.installed
	$(BIN)/python benchmarks/features.py
	$(BIN)/python benchmarks/outlook.py

# mlforecast needs an older pandas, so it gets an environment of its own.
.venv/peers/.installed: | $(BIN)/python
	$(BIN)/python -m venv .venv/peers
	.venv/peers/bin/pip install --quiet mlforecast==1.1.0 lightgbm==4.7.0 polars pyarrow
	touch $@

reference: .venv/.everything
	$(BIN)/python docs/make_reference.py > docs/reference.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[service]"
	touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[chronos,drift,grid,service,torch,xgboost,dev]"
	touch $@
