PYTHON ?= python3
override CMAKE_ARGS += -DCMAKE_PROJECT_INCLUDE='$(CURDIR)/deploy/llama.cmake'
export CMAKE_ARGS
BIN := .venv/bin
# Programs from conda-forge go here. Those already on PATH come first.
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: demo test test-training check

demo: .venv/runtime
	@scripts/install-programs redis-server
	@$(BIN)/shopper-ledger demo $(ARGS)

test: check
	@scripts/install-programs redis-server chromium llama-server prometheus promtool docker-compose
	@scripts/kafka --fetch || [ "$$CI" != true ]
	$(BIN)/pytest $(ARGS)

# `make test` skips what needs torch. This runs it, with the Python beside torch and the packages of .venv.
test-training: .venv/dev .venv/torch/installed
	export PYTHONPATH=$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])') && \
	.venv/torch/bin/python -c 'import torch' && \
	.venv/torch/bin/python -m pytest tests/shopper_ledger/commands/test_train.py

check: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/runtime: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time, llama.cpp is compiled, which takes about 4 minutes on two cores."
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/dev: .venv/runtime
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

# conda-forge has a build for the CPU alone. PyPI's brings gigabytes of CUDA.
.venv/torch/installed: | .venv/runtime
	$(or $(shell command -v micromamba || command -v mamba),conda) create --yes --quiet --prefix $(CURDIR)/$(@D) \
		--override-channels --channel conda-forge 'pytorch=2.13=cpu*' \
		python=$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_python_version())')
	@touch $@
