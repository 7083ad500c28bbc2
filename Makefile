PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
PEERS := .venv-peers
STUDY = $(BIN)/lunarbook study data/gauges.csv --records "$(LUNARBOOK_TEST_DATA)"

.PHONY: book test test-slow test-publishing test-rest lint sync benchmark results

book: $(READY)
	$(BIN)/jupyter-book build book -W

test: $(READY)
	$(BIN)/pytest -q

# In two halves, which `make --jobs 2` runs side by side.
test-slow: test-publishing test-rest

test-publishing: book
	$(BIN)/pytest -q -m slow tests/publishing

test-rest: book
	$(BIN)/pytest -q -m slow --ignore tests/publishing

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The scripts are what is edited; the notebooks follow.
sync: $(READY)
	$(BIN)/jupytext --quiet --to ipynb --update notebooks/*.py

benchmark: $(READY) $(PEERS)/ready
	@$(BIN)/python benchmarks/training.py $(PEERS)/bin/python

results: $(READY)
	$(STUDY) --indices "$(LUNARBOOK_TEST_DATA)/indices" -o data/results
	$(STUDY) --only bogor --tests paper,placebo --effort full -o data/results/bogor
	$(BIN)/python benchmarks/outlook.py "$(LUNARBOOK_TEST_DATA)"

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

$(PEERS)/ready: benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet -r $<
	touch $@
