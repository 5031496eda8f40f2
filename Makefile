PYTHON ?= python3
BIN := .venv/bin
SOURCE := cli core data flows reports transforms
# The demo must stay within these. tests/cli/test_gate.py reads this line, and shows that each limit can fail.
GATE_LIMITS := --fail-under recall@3=0.75 --fail-under lasting_precision=0.85 --fail-under lasting_found=0.7 --fail-over stored_share=0.74

.PHONY: demo test test-slow lint gate bench fit install

demo: install  ## Run the whole job on the invented demo exports
	$(BIN)/memsift demo

test: install  ## Run the tests; ONLY=tests/transforms picks some
	POLARS_MAX_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile $(ONLY)

test-slow: install  ## Run the tests that kill processes, load Torch, or start servers and a browser
	$(BIN)/pytest -q -m slow --numprocesses 2 --dist loadfile

lint: install  ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p memsift
	$(BIN)/lint-imports

gate: install  ## Fail if the demo's recall is too low, its memories poor, or its store too large
	rm -rf build/gate
	$(BIN)/memsift run data/demo/slack data/demo/chatgpt --direct --set input.user=ana --store build/gate/store
	$(BIN)/memsift eval --questions data/demo/questions.jsonl --lasting data/demo/lasting.jsonl --mode cheap \
		$(GATE_LIMITS) --store build/gate/store --junit build/gate/junit.xml --markdown build/gate/summary.md

bench: install  ## Measure speed and memory; ONLY="speed ingest" picks some
	$(BIN)/python -m benchmarks $(ONLY)

fit: install  ## Fit the shipped models again; ONLY="selector appraiser" picks some. It needs spaCy's en_core_web_lg
	$(BIN)/pip install --quiet --constraint constraints.txt 'peft>=0.17' 'spacy>=3.8,<3.9'
	$(BIN)/python -m training $(ONLY)

install: .venv/linked

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "memsift needs Python 3.11 or later: pass PYTHON=...")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt setuptools --editable '.[dask,llm,mcp,dev]'
	touch $@

# A strict editable install is a tree of links, which mypy and import-linter can follow. It has to be made again when
# a file is added or removed, which is when a folder's time changes.
.venv/linked: .venv/installed $(shell find $(SOURCE) -type d -not -name __pycache__)
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable . --config-settings editable_mode=strict
	touch $@
