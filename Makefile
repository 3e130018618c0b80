PYTHON ?= python3
BIN := .venv/bin
EXTRAS := dev,postgres,train,bench

.PHONY: help install demo test lint bench constraints clean
.DEFAULT_GOAL := help

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-12s %s\n", $$1, $$2}' Makefile

install: .venv/installed ## Create .venv with Cellwarden and its development tools

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[$(EXTRAS)]'
	touch $@

demo: install ## Start the services, fit simulated samples, print the results, and stop
	$(BIN)/cellwarden up --home .demo --demo --exit

test: install ## Run every test, against real servers
	$(BIN)/pytest

lint: install ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install ## Measure speed against flintpy-nmr, and accuracy (about 10 minutes)
	$(BIN)/python -m benchmarks.solver_speed
	$(BIN)/python -m benchmarks.peak_accuracy

constraints: ## Pin the newest versions that pyproject.toml allows
	rm -rf build/pins && $(PYTHON) -m venv build/pins
	build/pins/bin/pip install --quiet 'torch==2.13.0' -e '.[$(EXTRAS)]'
	echo '# Written by `make constraints`.' > constraints.txt
	build/pins/bin/pip freeze --exclude-editable | sed 's/+cpu$$//' >> constraints.txt

clean: ## Remove .venv, the demo's data and caches
	rm -rf .venv .demo build .*_cache .hypothesis
