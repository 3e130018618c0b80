BIN := .venv/bin
UV := build/uv/bin/uv
EXTRAS := dev,postgres,train
DSB2018 ?= ../shared/data/count/dsb2018/dsb2018.zip
NIST_TILES ?= ../shared/data/ipsc/nist_colony_tiles/nist_colony_tiles.zip

.PHONY: help install browser demo test lint model colony-models bench bench-relaxometry bench-counting bench-flow bench-dose bench-spheroids bench-colonies constraints clean
.DEFAULT_GOAL := help

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-18s %s\n", $$1, $$2}' Makefile

install: .venv/installed ## Create .venv with Cellwarden and its development tools

$(UV):
	python3 -m venv build/uv
	build/uv/bin/pip install --quiet uv

# uv finds the Python that .python-version names, or downloads it.
.venv/installed: pyproject.toml constraints.txt .python-version | $(UV)
	$(UV) venv --quiet --clear .venv
	$(UV) pip install --quiet --python .venv --compile-bytecode -c constraints.txt -e '.[$(EXTRAS)]'
	touch $@

# The tests drive the chromium on the PATH, or else Playwright's own.
browser: install
	@command -v chromium >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
	|| $(BIN)/playwright install --only-shell chromium

demo: install ## Start the services, take simulated samples of each assay through them, and stop
	$(BIN)/cellwarden up --home .demo --demo --exit

test: install browser ## Run every test, against real servers
	$(BIN)/pytest -n 2 --dist loadgroup

lint: install ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

model: install ## Train the shipped cell counter from nothing
	$(BIN)/python -m cellwarden.counting.training.shipping $(DSB2018)

colony-models: install ## Train the shipped colony mask and detectors from nothing (three minutes)
	$(BIN)/python -m cellwarden.colonies.training.shipping $(NIST_TILES)

bench: bench-relaxometry bench-counting bench-flow bench-dose bench-spheroids bench-colonies ## Measure all against the baselines (hours)

# flintpy-nmr is under the GPL, so only a benchmark imports it. It is pure Python, but its metadata stop at 3.12.
bench-relaxometry: install ## Measure relaxometry and the API (about an hour)
	rm -rf build/cohorts
	build/uv/bin/pip --python .venv install --quiet --no-deps --ignore-requires-python flintpy-nmr==0.1.2
	$(BIN)/python -m benchmarks.solver_speed
	$(BIN)/python -m benchmarks.peak_accuracy
	$(BIN)/python -m benchmarks.classification
	$(BIN)/python -m benchmarks.fuels
	$(BIN)/python -m benchmarks.paper_methods --line-splits 3
	$(BIN)/python -m benchmarks.api_scale

# TensorFlow needs an older NumPy, so StarDist has an environment of its own.
build/stardist: | $(UV)
	$(UV) venv --quiet $@
	$(UV) pip install --quiet --python $@ stardist==0.9.2 tensorflow-cpu==2.22.1 'numpy<2.6'

bench-counting: install build/stardist ## Measure cell counting (about an hour)
	$(BIN)/python -m benchmarks.counting_speed build/stardist/bin/python
	$(BIN)/python -m benchmarks.counting_accuracy
	$(BIN)/python -m benchmarks.counting_tuning
	$(BIN)/python -m benchmarks.paper_counter --out build/paper-counter

bench-flow: install ## Measure flow imaging (about an hour)
	$(BIN)/python -m benchmarks.flow_speed
	$(BIN)/python -m benchmarks.flow_shares
	$(BIN)/python -m benchmarks.flow_monitor
	$(BIN)/python -m benchmarks.flow_monitor real

# synergy is under the GPL too.
bench-dose: install ## Measure dose-response fits and synergy (two minutes)
	$(UV) pip install --quiet --python .venv -c constraints.txt synergy==1.0.0 lmfit==1.3.4
	$(BIN)/python -m benchmarks.dose_peers
	$(BIN)/python -m benchmarks.dose_coverage

bench-spheroids: install ## Measure spheroid pictures, models and the printer (about an hour)
	$(UV) pip install --quiet --python .venv -c constraints.txt scikit-image==0.26.0
	$(BIN)/python -m benchmarks.spheroid_images
	$(BIN)/python -m benchmarks.spheroid_models
	$(BIN)/python -m benchmarks.spheroid_tables
	$(BIN)/python -m benchmarks.printer_registration
	$(BIN)/python -m benchmarks.printer_faults

bench-colonies: install ## Measure the colony mask, detectors and grades (a quarter of an hour)
	$(BIN)/python -m benchmarks.colony_masks $(NIST_TILES)
	$(BIN)/python -m benchmarks.colony_detectors
	$(BIN)/python -m benchmarks.colony_grades
	$(BIN)/python -m benchmarks.colony_speed

constraints: | $(UV) ## Pin the newest versions that pyproject.toml allows
	echo '# Written by `make constraints`.' > constraints.txt
	$(UV) pip compile --quiet --all-extras --no-header --no-annotate pyproject.toml >> constraints.txt

clean: ## Remove .venv, the demo's data and caches
	rm -rf .venv .demo build .*_cache .hypothesis
