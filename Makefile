PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION) python3 $$(uv python find $(PYTHON_VERSION) 2> /dev/null)
CORES ?= all
BIN := .venv/bin
# Only these small packages lack wheels. For any other, pip fails at once rather than compiling it.
SOURCE_PACKAGES := connection-pool,immutables
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-warn-conflicts \
	--constraint envs/constraints.txt --only-binary :all: --no-binary $(SOURCE_PACKAGES)
SNAKEMAKE := $(BIN)/spikebench run --cores $(CORES)
# kb-python is installed without its dependencies, since only its kallisto binary is used.
LIST_REQUIREMENTS = $(BIN)/python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	print(*(requirement for requirement in project$(1) if not requirement.startswith("kb-python")))'

.PHONY: run paper test verify speed lint

run: .venv/installed ## Run the default study
	$(SNAKEMAKE) $(ARGS)

paper: .venv/installed ## Build every figure and table of the paper
	$(SNAKEMAKE) --configfile config/paper.yaml config/paper_finnish.yaml $(ARGS)
	for name in yeast bottomly bottomly_transcripts null; do \
		$(SNAKEMAKE) --configfile config/$$name.yaml $(ARGS) || exit; \
	done

test: .venv/installed-test ## Run the tests that need no external data
	$(BIN)/pytest --collect-only -qq tests/verification
	$(BIN)/pytest --numprocesses auto --dist loadfile --ignore tests/verification -m "not slow"

verify: .venv/installed-test ## Run the slow checks: R, real data, SLURM and the installers
	$(BIN)/pytest --ignore tests/verification -m slow
	$(BIN)/pytest tests/verification

speed: .venv/installed-test .venv/installed-speed ## Time each stage against its peer
	$(BIN)/python -m tests.speed

lint: .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check workflow
	$(BIN)/snakemake --lint

# The target is named after the version, so that an environment of another version is replaced.
.venv/python-$(PYTHON_VERSION):
	@for python in $(PYTHON); do \
		case "$$($$python --version 2> /dev/null)" in "Python $(PYTHON_VERSION)."*) \
			$$python -m venv --clear .venv && touch $@; exit;; \
		esac; \
	done; \
	echo "spikebench: Python $(PYTHON_VERSION) was not found; install it with 'uv python install $(PYTHON_VERSION)'," \
		"pyenv or conda, or run 'make PYTHON=/path/to/python$(PYTHON_VERSION)'" >&2; exit 1

.venv/installed: .venv/python-$(PYTHON_VERSION) pyproject.toml envs/constraints.txt
	@echo "Installing the dependencies into .venv, which takes one to two minutes"
	@$(INSTALL) $$($(call LIST_REQUIREMENTS,["dependencies"]))
	@$(INSTALL) --no-deps kb-python --editable .
	@$(BIN)/python -m compileall -q workflow/lib
	@touch $@

.venv/installed-%: .venv/installed
	@echo "Installing the $* dependencies into .venv"
	@$(INSTALL) $$($(call LIST_REQUIREMENTS,["optional-dependencies"]["$*"]))
	@touch $@
