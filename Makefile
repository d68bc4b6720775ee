# Every target sets up what it needs: Python packages in .venv, compilers and builds in the cache.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run kernel kernels test test-all test-lowest lint bench sanitize dist check-dist clean

# make run DATA=matrix.tsv.gz. The name goes by the environment, so that the shell reads none of it.
run: export PYFUTHARK_DATA := $(value DATA)
run: $(VENV)/.build
	@$(MAKE) --no-print-directory --silent --jobs=2 kernel $(VENV)/.core
	@$(BIN)/pyfuthark pca --verify --profile $(if $(value DATA),-- "$$PYFUTHARK_DATA",--simulated)

# It needs few packages, so it compiles while the others are installed.
kernel: $(VENV)/.build
	@$(BIN)/python build.py pca >/dev/null

# A file's tests share its builds and its browser, so each file stays with one worker.
PYTEST = PYFUTHARK_RELEASES=none $(BIN)/pytest --numprocesses=auto --maxprocesses=8 --dist=loadfile

test: kernels
	$(PYTEST) -m "not exhaustive" $(ARGS)

# The passes that `test` leaves out: cures taken out, bounds checks, other compilers and platforms.
test-all: kernels
	$(PYTEST) -m exhaustive $(ARGS)

kernels: $(VENV)/.test
	PYFUTHARK_RELEASES=none $(BIN)/python build.py

# With the oldest version of each dependency that pyproject.toml allows.
test-lowest: kernels
	$(PYTHON) -m venv $(VENV)/lowest
	sed 's/\[[a-z,]*\]>=/>=/' pyproject.toml | grep -oE '[a-z0-9-]+>=[0-9.]+' | sed 's/>=/==/' \
		> $(VENV)/lowest/pins.txt
	$(BIN)/python -m pip --python $(VENV)/lowest/bin/python install --quiet \
		--constraint $(VENV)/lowest/pins.txt --editable ".[all]" --group build --group test
	$(subst $(BIN),$(VENV)/lowest/bin,$(PYTEST)) -m "not exhaustive" $(ARGS)

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make bench BENCH=binding runs benchmarks/binding.py.
BENCH ?= speed
bench: $(VENV)/.test $(VENV)/.bench
	$(BIN)/python -m benchmarks.$(BENCH) $(ARGS)

# Needs gcc with libasan. Left out: the tests that crash on purpose, that cap or measure memory,
# or that choose their own compiler. Python itself leaks, so leaks are left to benchmarks/soak.py.
# Neither Chromium nor apt works under the sanitizer, so the views are left out too, and a first
# plain test fetches the compilers.
sanitize: $(VENV)/.test
	$(BIN)/pytest --quiet tests/binding/test_program.py::test_signatures_are_shown_everywhere
	CC=gcc PYFUTHARK_CFLAGS="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all" \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=16:max_allocation_size_mb=2000:hard_rss_limit_mb=4000 \
	$(BIN)/pytest --capture=sys tests/binding tests/profiling --ignore=tests/profiling/views \
		-k "not without_the_cure and not too_many_threads" $(ARGS)

# The wheel is built from the sdist. build.py would shadow `python -m build`.
dist: $(VENV)/.dist
	rm -rf dist
	$(BIN)/pyproject-build --no-isolation

check-dist: dist $(VENV)/.test
	$(BIN)/pytest tests/installed --dist-dir=dist $(ARGS)

clean:
	rm -rf $(VENV) dist .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find . -name __pycache__ -prune -exec rm -rf {} +

$(VENV)/.build: pyproject.toml
	@echo "Setting up $(VENV)" >&2
	@$(PYTHON) -m venv $(VENV)
	@$(INSTALL) "pip>=25.1"
	@$(INSTALL) --group build
	@touch $@

# Without isolation, the large ziglang package is unpacked once rather than for every install.
$(VENV)/.core: $(VENV)/.build
	@$(INSTALL) --no-build-isolation --editable ".[toolchain]"
	@touch $@

$(VENV)/.test: $(VENV)/.core
	$(INSTALL) --no-build-isolation --editable ".[all]" --group test
	@touch $@

$(VENV)/.lint $(VENV)/.bench $(VENV)/.dist: $(VENV)/.%: $(VENV)/.core
	$(INSTALL) --group $*
	@touch $@
