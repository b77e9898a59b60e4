PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

SMALL := HuggingFaceTB/SmolLM2-135M-Instruct
LARGER := HuggingFaceTB/SmolLM2-360M-Instruct
DEMO_TASKS := aha_kk_n3,aha_kk_n5,aha_kk_n8,aha_countdown_n3,aha_countdown_n5,aha_countdown_n8

.PHONY: demo test benchmark browser

# Neither small model is an aha model; they are paired so that the report shows its comparisons.
demo: $(VENV)/.installed
	$(BIN)/aha-eval analyze examples/smollm3/logs --hidden-states examples/smollm3 -o out/smollm3 >/dev/null
	$(BIN)/aha-eval run $(SMALL) $(LARGER) --pair $(SMALL) $(LARGER) \
		--tasks $(DEMO_TASKS) --limit 6 --max-tokens 256 -o out/demo
	@echo "A real reasoning model, from saved logs: $(CURDIR)/out/smollm3/report.html"

test: $(VENV)/.installed-dev browser
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks $(PARTS)

# The report's tests drive Chromium, and are skipped without it.
browser:
	@if command -v chromium >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null; \
	else echo "Install chromium to run the browser tests too."; fi

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	touch $@ $(VENV)/.installed
