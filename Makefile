PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: check quick test pages lint soundness lowest

check: .venv/.core  ## Check the catalogue.
	$(BIN)/attnproof check

test: .venv/.extras  ## Run the tests.
	$(BIN)/pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder

# The kernel, the language and the proof steps, without the catalogue or the planted faults.
QUICK := tests/syntax tests/kernel/test_rules.py tests/kernel/test_definedness.py tests/kernel/test_judge.py \
	tests/checking/test_proof_language.py tests/checking/test_results.py tests/networks/test_identity.py \
	tests/networks/test_translation.py tests/api/test_user_files.py tests/project/test_seams.py

quick: .venv/.extras  ## Run the tests that end within a minute.
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(QUICK)

pages: .venv/.core  ## Write the lock and the generated pages, after a change to the catalogue.
	$(BIN)/python -c 'from attnproof.loading import catalogue as c; c.INDEX.write_text(c.index_text(), "utf-8")'
	$(BIN)/attnproof lock --prune
	$(BIN)/attnproof errata > docs/errata.md
	$(BIN)/attnproof index approximation/ attention/ convex/ matrices/ probability/ samples/ sums/ > docs/library.md

soundness: .venv/.core  ## Mutate every result in the catalogue.
	$(BIN)/attnproof mutate

# Each `>=` of pyproject.toml becomes `==`. torch is left out, since its old releases take gigabytes.
lowest:  ## Run a smoke test on the oldest libraries that we claim to support.
	$(PYTHON) -m venv .venv/lowest
	grep -oE '"[a-z0-9-]+>=[0-9.]+"' pyproject.toml | tr -d '"' | grep -v setuptools | sed 's/>=/==/' > .venv/lowest/bounds.txt
	.venv/lowest/bin/python -m pip install --quiet --no-compile --constraint .venv/lowest/bounds.txt --editable . pytest hypothesis
	.venv/lowest/bin/pytest --disable-warnings tests/project/test_smoke.py

# mypy and import-linter cannot follow the package-dir mapping, so they read a view made of links.
lint: .venv/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf .view && mkdir -p .view/attnproof
	cd .view/attnproof && ln -s ../../api/* ../../symbolic ../../numeric ../../theorems ../../reports .
	$(BIN)/mypy -p attnproof
	$(BIN)/mypy benchmarks examples
	PYTHONPATH=.view $(BIN)/lint-imports --no-cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.extras: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[torch,dask,test,lint,benchmark]'
	touch $@ .venv/.core
