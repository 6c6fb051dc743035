# Every target sets up what it needs in $(VENV). The first run takes about a minute.
VENV ?= .venv
# Not `?=`: build tools often leave a TARGET of their own in the environment.
TARGET = sample_repos/stale
ARGS =
COMMA = ,
BIN = $(VENV)/bin

.PHONY: review test lint docs benchmark clean

review: $(VENV)/.has-base
	@$(BIN)/valhalla review $(ARGS) -- "$(TARGET)"

# Many tests start the command line, which is slow without bytecode.
test: $(VENV)/.has-test
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -q -n auto --maxprocesses 4 $(ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The files that are generated: the rule reference, the schema and the example review.
docs: $(VENV)/.has-base
	$(BIN)/python scripts/write_docs.py

benchmark: $(VENV)/.has-lint
	$(BIN)/python -m benchmarks.run $(ARGS)

clean:
	rm -rf .venv build dist *.egg-info .*_cache .hypothesis

$(VENV)/.is-made:
	@sh scripts/make_venv.sh "$(VENV)" "$(PYTHON)"
	@touch $@

# The tests of the HTML report run where there is a browser for them.
EXTRAS_test = [test,cluster$(if $(shell command -v chromium chromium-browser google-chrome),$(COMMA)browser)]
EXTRAS_lint = [all]

$(VENV)/.has-%: pyproject.toml $(VENV)/.is-made
	@echo "Installing into $(VENV)" >&2
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".$(EXTRAS_$*)" >&2
	@touch $@
