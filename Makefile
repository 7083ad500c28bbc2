PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
PEERS := .venv-peers
STATIONS = $(LUNARBOOK_TEST_DATA)/stations/stations.csv
INDICES = $(LUNARBOOK_TEST_DATA)/indices

.PHONY: book test test-slow lint sync benchmark benchmark-outlook results

book: $(READY)
	$(BIN)/jupyter-book build book -W

test: $(READY)
	$(BIN)/pytest -q

test-slow: book
	$(BIN)/pytest -q -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The scripts are what is edited; the notebooks follow.
sync: $(READY)
	$(BIN)/jupytext --quiet --to ipynb --update notebooks/*.py

benchmark: $(READY) $(PEERS)/ready
	@$(BIN)/python tests/benchmarks/training.py $(PEERS)/bin/python

benchmark-outlook: $(READY) $(PEERS)/ready
	$(BIN)/python tests/benchmarks/outlook.py "$(LUNARBOOK_TEST_DATA)" $(PEERS)/bin/python

results: $(READY)
	$(BIN)/lunarbook study "$(STATIONS)" --indices "$(INDICES)" -o data/results
	$(BIN)/lunarbook study "$(STATIONS)" --only bogor --effort full -o data/results/bogor

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

$(PEERS)/ready: tests/benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet -r $<
	touch $@
