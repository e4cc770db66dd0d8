PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: demo test quick browser lint setup lock clean

demo: $(INSTALLED)
	@$(BIN)/fieldlock plan examples/plan/old examples/plan/new --fail-on never

test: $(INSTALLED)
	$(BIN)/pytest

quick: $(INSTALLED)
	$(BIN)/pytest -m "not slow"

# Needs Chromium.
browser: $(INSTALLED)
	$(BIN)/pytest tests/browser

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes -r requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --editable .
	$(BIN)/python -m compileall -q src
	@touch $@

# Needs uv. This format is used because it pins hashes without naming an index.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o requirements.lock

clean:
	rm -rf $(VENV) build dist .mypy_cache .ruff_cache .pytest_cache .hypothesis .import_linter_cache

.PHONY: schemas
schemas: $(INSTALLED)
	for name in policy test config; do $(BIN)/fieldlock schema $$name > schemas/$$name.json; done

.PHONY: bench picture
# BENCH=plan runs one of them.
bench: $(INSTALLED)
	$(BIN)/python -m bench $(BENCH)

picture: $(INSTALLED)
	$(BIN)/python scripts/draw_plan.py docs/plan.svg

.PHONY: facts oracle
facts: $(INSTALLED)
	$(BIN)/python scripts/generate_facts.py

# ORACLE="--seed 7 --kind Job" passes options.
oracle: $(INSTALLED)
	$(BIN)/python -m oracle.builtin $(ORACLE)
