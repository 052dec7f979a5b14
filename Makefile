PYTHON ?= python3
BIN := .venv/bin

.PHONY: build demo test benchmark torture sanitize test-sycl-2024 lint gpu-check gpu-benchmark gpu-install gpu-wheels

demo: build
	$(BIN)/accelscope demo

test: build .venv/test
	$(BIN)/pytest -n auto --dist worksteal

# tests/sturdy at full size. ACCELSCOPE_SEED picks other moments and other damage.
torture: build .venv/test
	ACCELSCOPE_TORTURE=full $(BIN)/pytest -n auto --dist worksteal tests/sturdy

sanitize: build .venv/test
	ACCELSCOPE_TORTURE=full $(BIN)/pytest tests/sturdy/test_sanitizers.py

# All of them, or those in NAMES. docs/performance.md says which settings they need.
benchmark: build .venv/test
	$(BIN)/python -m benchmarks $(NAMES)

# The last SYCL release that has the plugin interface.
test-sycl-2024: build .venv/test
	$(PYTHON) -m venv .venv/sycl-2024
	.venv/sycl-2024/bin/pip install -q --no-compile dpctl==0.17.0 dpnp==0.15.0 'numpy<2' \
	    intel-sycl-rt==2024.2.1 intel-opencl-rt==2024.2.1
	ACCELSCOPE_SYCL=$(CURDIR)/.venv/sycl-2024 $(BIN)/pytest tests/sycl

lint: build .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
ifneq ($(shell command -v npm),)
	npm exec --yes --package typescript@7 -- tsc
else
	@echo "The page's types were not checked: that needs Node's npm."
endif

# These use $(PYTHON) as it is, with its PyTorch, Triton, CuPy and JAX, and put accelscope beside it.
# Without a network, WHEELS names a folder that `make gpu-wheels WHEELS=...` has filled elsewhere.
GPU_SITE := $(CURDIR)/build/gpu-site
GPU_PYTHON := PYTHONPATH=$(GPU_SITE) $(PYTHON)
GPU_PIP := $(GPU_PYTHON) -m pip install -q --upgrade --target $(GPU_SITE)
GPU_PYTHON_VERSION ?= 3.12

gpu-check: gpu-install
	$(GPU_PYTHON) -m pytest -v --confcutdir tests/gpu tests/gpu/check_*.py $(PYTEST_OPTIONS)

gpu-benchmark: gpu-install
	$(GPU_PYTHON) -m benchmarks.cuda_gpu

gpu-install:
	@nvidia-smi -L || { echo "This needs an NVIDIA GPU, and nvidia-smi finds none." >&2; exit 2; }
ifdef WHEELS
	$(GPU_PIP) --no-index --no-deps $(WHEELS)/*.whl
	$(GPU_PIP) --no-index --no-deps --no-build-isolation .
else
	$(GPU_PIP) . pytest
endif

# What recording needs, less what an image for machine learning has.
gpu-wheels:
	$(PYTHON) -m pip download -q --no-deps --only-binary=:all: -d $(or $(WHEELS),$(error Set WHEELS)) \
	    --python-version $(GPU_PYTHON_VERSION) --platform manylinux_2_28_x86_64 \
	    --platform manylinux_2_17_x86_64 polars polars-runtime-32 pycxxfilt isal backports.zstd

# An editable install; only what changed is compiled again.
build: .venv/build
	$(BIN)/pip install -q --no-build-isolation -C build-dir=build -e '.[demo]'
	$(BIN)/python -m compileall -q src

.venv/build .venv/test .venv/lint: pyproject.toml | .venv
	$(BIN)/pip install -q --group $(@F)
	touch $@

.venv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q 'pip>=25.1'
