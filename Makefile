# Ray and ONNX Runtime have no builds for a later Python yet.
PYTHON ?= python$(shell cat .python-version)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
# uv compiles no bytecode, so without this every stage would compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint params

run: .venv/installed
	.venv/bin/dvc repro

test: .venv/installed
	.venv/bin/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy --num-workers 2

# Rewrites params.yaml and docs/parameters.md from the parameter classes.
params: .venv/installed
	.venv/bin/python -m docs.reference

.venv/installed: pyproject.toml
	test -x .venv/bin/$(notdir $(PYTHON)) || $(PYTHON) -m venv --clear .venv
	.venv/bin/pip install --quiet uv
	.venv/bin/uv pip install --python .venv --editable ".[dev]"
	touch $@
