# Each target sets up what it needs in .venv. Only Python 3.11 to 3.13 and make are required.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt

.PHONY: install demo test lint docs bench

install: .venv/.installed

demo: .venv/.installed
	@$(BIN)/regimes demo

test: .venv/.installed-test .venv/duckdb1
	$(BIN)/pytest --numprocesses 3 --dist loadgroup

lint: .venv/.installed-test .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python -m docs.generate

# PRICES is a Parquet file of real stocks with the columns of the prices table; see docs/benchmarks.md.
bench: .venv/.installed-bench
	@test -f "$(PRICES)" || { echo "Usage: make bench PRICES=prices.parquet" >&2; exit 2; }
	for name in nightly importing hmm_speed tree_speed regime_quality forecast_quality regressor_quality \
		portfolio_quality market_quality trend_quality; do \
		OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.$$name "$(PRICES)" || exit; \
	done

$(BIN)/uv:
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing into .venv"
	@$(INSTALL) --editable .
	@touch $@

.venv/.installed-%: .venv/.installed
	@$(INSTALL) --editable '.[$*]'
	@touch $@

# The oldest client that the published file is tested with.
.venv/duckdb1: | $(BIN)/uv
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --target $@ duckdb==1.1.3
