# Needs only make and Python 3.11 or later. To choose the Python: make dashboard PYTHON=python3.12
# Options for the command go in ARGS: make dashboard ARGS="--port 9000 --no-browser"
PYTHON ?= python3
RUN := .venv/bin/python -m

.PHONY: help dashboard lab site test test-slow test-wheel bench lint requirements

help:
	@echo "make dashboard      open the dashboard"
	@echo "make lab            open your own copy of the notebooks, in rnpg-notebooks/"
	@echo "make site           build the course as a web site, in site/"
	@echo "make bench          run the benchmarks"
	@echo "make test           run the quick tests, in parallel"
	@echo "make test-slow      run the rest: in a browser, on the site, and at the ends of every control"
	@echo "make test-wheel     build the wheel, and test it in a clean environment and on Colab's packages"
	@echo "make lint           run ruff and mypy, and check the order of imports"
	@echo "make requirements   pin requirements.txt afresh from pyproject.toml"

dashboard lab: .venv/installed
	@exec $(RUN) rnpg_teach $@ $(ARGS)

site: .venv/installed
	$(RUN) rnpg_teach site site $(ARGS)

bench: .venv/installed-bench
	PYTHONPATH=tests $(RUN) benchmarks $(ARGS)

test: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(RUN) pytest -n logical --maxprocesses 8 --dist worksteal -m "not slow and not wheel" $(ARGS)

test-slow: .venv/installed-dev
	$(RUN) pytest -m "slow and not wheel" $(ARGS)

test-wheel: .venv/installed-dev
	$(RUN) pytest -m wheel $(ARGS)

lint: .venv/installed-dev
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	.venv/bin/lint-imports --no-cache

# Pins that still fit are kept. ARGS=--upgrade moves them all.
COMPILE := $(RUN) uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make requirements"
requirements: .venv/installed-dev
	$(COMPILE) $(ARGS) --extra gymnasium --output-file requirements.txt
	$(COMPILE) $(ARGS) --extra dev --constraint requirements.txt --output-file requirements-dev.txt

.venv/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "rnpg-teach needs Python 3.11 or later, and '$(PYTHON)' is not that."; \
		echo "Name one that is, for example: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; } >&2
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/installed: .venv/created requirements.txt pyproject.toml
	@echo "Installing into .venv. The first time takes a minute or two."
	$(RUN) pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(RUN) pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	@touch $@

.venv/installed-bench: .venv/installed-dev
	$(RUN) pip install --quiet --disable-pip-version-check -r requirements.txt -e ".[bench]"
	@touch $@
