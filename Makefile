PYTHON ?= python3
override CMAKE_ARGS += -DCMAKE_PROJECT_INCLUDE='$(CURDIR)/deploy/llama.cmake'
export CMAKE_ARGS
BIN := .venv/bin
# Programs from conda-forge go here. Those already on PATH come first.
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: demo test check

demo: .venv/runtime
	@scripts/install-programs redis-server
	@$(BIN)/shopper-ledger demo $(ARGS)

test: check
	@scripts/install-programs redis-server chromium llama-server prometheus promtool docker-compose
	@scripts/kafka --fetch || [ "$$CI" != true ]
	$(BIN)/pytest $(ARGS)

check: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/runtime: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time, llama.cpp is compiled, which takes up to 10 minutes on two cores."
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/dev: .venv/runtime
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
