PYTHON ?= python3
BIN := .venv/bin
PANGO := libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0

.PHONY: report test test-external golden lint pango benchmark docs pins

report: .venv/run.done pango
	@if $(BIN)/python -c 'import weasyprint' >/dev/null 2>&1; then $(BIN)/regreport run; \
	else $(BIN)/regreport run --set 'output.formats=[html, csv]'; fi

test: .venv/dev.done pango
	$(BIN)/pytest -q -n auto --maxprocesses 4

# Needs reference data, PostgreSQL and Chromium, and fails without them: see docs/testing.md.
test-external: .venv/dev.done pango
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m external

# The text that tests/printed expects of each report.
golden: .venv/dev.done pango
	$(BIN)/python -m tests.printed.golden

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/dev.done pango
	$(BIN)/python -m benchmarks.compare $(ARGS)

# The config reference, and the pictures of the README and the guides.
docs: report .venv/dev.done
	$(BIN)/python docs/config_reference.py > docs/config.md
	pdftoppm -png -r 90 -singlefile outputs/report.pdf docs/page1
	$(BIN)/python -m tests.guides

pins:
	uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -U -o requirements/run.txt
	uv pip compile -q pyproject.toml --extra dev -c requirements/run.txt --universal --python-version 3.11 --no-header --no-annotate -U -o requirements/dev.txt

.venv/%.done: requirements/%.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "regreport needs Python 3.11 or later: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q --disable-pip-version-check -r $<
	$(BIN)/pip install -q --disable-pip-version-check --no-deps -e .
	touch $@

pango:
	@$(BIN)/python -c 'import weasyprint' >/dev/null 2>&1 || { \
	  echo "A PDF needs Pango, which is missing. HTML works without it."; \
	  if command -v brew >/dev/null; then brew install pango; \
	  elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then apt-get update -qq && apt-get install -y -qq $(PANGO); \
	  elif command -v dnf >/dev/null; then echo "Run: sudo dnf install pango"; \
	  else echo "Run: sudo apt-get install $(PANGO)"; fi; }

.NOTPARALLEL:
