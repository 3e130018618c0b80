PYTHON ?= python3
BIN := .venv/bin
EXTRAS := dev,postgres,train,bench

.PHONY: help install browser demo test lint bench constraints clean
.DEFAULT_GOAL := help

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-12s %s\n", $$1, $$2}' Makefile

install: .venv/installed ## Create .venv with Cellwarden and its development tools

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[$(EXTRAS)]'
	touch $@

# The tests drive the chromium on the PATH, or else Playwright's own.
browser: install
	@command -v chromium >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
	|| $(BIN)/playwright install --only-shell chromium

demo: install ## Start the services; fit, train on and classify simulated samples; and stop
	$(BIN)/cellwarden up --home .demo --demo --exit

test: install browser ## Run every test, against real servers
	$(BIN)/pytest -n 2 --dist loadgroup

lint: install ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install ## Measure speed and accuracy against the baselines (about an hour)
	rm -rf build/cohorts
	$(BIN)/python -m benchmarks.solver_speed
	$(BIN)/python -m benchmarks.peak_accuracy
	$(BIN)/python -m benchmarks.classification
	$(BIN)/python -m benchmarks.fuels
	$(BIN)/python -m benchmarks.paper_methods --line-splits 3
	$(BIN)/python -m benchmarks.api_scale

constraints: ## Pin the newest versions that pyproject.toml allows
	rm -rf build/pins && $(PYTHON) -m venv build/pins
	build/pins/bin/pip install --quiet 'torch==2.13.0' -e '.[$(EXTRAS)]'
	echo '# Written by `make constraints`.' > constraints.txt
	build/pins/bin/pip freeze --exclude-editable | sed 's/+cpu$$//' >> constraints.txt

clean: ## Remove .venv, the demo's data and caches
	rm -rf .venv .demo build .*_cache .hypothesis
