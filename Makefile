# Short names for the usual jobs. Each installs what it lacks and builds only what it needs.
#   make demo    sum 2^24 values on each device
#   make test    build and run the tests
#   make test-python  test the Python package, with ARGS for pytest
#   make test-rust    test and lint the Rust crate
#   make test-asan    test the CPU's code under ASan and UBSan; test-tsan under TSan
#   make test-arm     compare the bits of a build for 64-bit Arm, under qemu, with this machine's
#   make test-compute-sanitizer  test the kernels under compute-sanitizer
#   make build   leave the command in build/bin/warpfold
#   make wheel   leave a wheel for an index in build/dist, with ARGS for pip
#   make bench   run the benchmark, with ARGS
#   make fuzz    fuzz each reader of files for FUZZ_SECONDS
#   make hip     compile the ladder's rungs 0 to 8 for an AMD GPU
#   make format  format the sources, or just FILES
#   make lint    check the sources, or just FILES
#   make web     serve the WebGPU page; test-web and bench-web test and time its library
BUILD ?= build
TOOLS = $(BUILD)/tools
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 60

SHELL := bash
tools := $(abspath $(TOOLS))
# The CUDA toolkit's installer does not put nvcc on PATH.
export PATH := $(tools)/bin:$(PATH):$(or $(CUDA_HOME),/usr/local/cuda)/bin
export CMAKE_GENERATOR ?= Ninja

# $(call configure,PARTS) turns those optional parts on and the others off.
parts := CLI EXAMPLES TESTS BENCHMARK PYTHON
switches = $(foreach part,$(parts),-DWARPFOLD_$(part)=$(if $(filter $(part),$(1)),ON,OFF))
configure = cmake -S . -B $(BUILD) $(call switches,$(1)) $(CMAKE_FLAGS)
compile = cmake --build $(BUILD) --parallel $(JOBS)
setup = scripts/setup.sh $(tools)

.PHONY: build demo run-demo test test-python test-rust test-asan test-tsan test-compute-sanitizer
.PHONY: test-arm wheel bench fuzz hip web test-web bench-web format lint
.NOTPARALLEL:

build:
	@$(setup) compiler cli rust-nvptx
	$(call configure,CLI)
	$(compile) --target warpfold_cli

# The kernels are most of the build. Where they could not run, the demo is built without them, in a folder of its
# own so that BUILD keeps its settings.
demo:
	@$(setup) compiler
	@if [[ '$(findstring WARPFOLD_CUDA,$(CMAKE_FLAGS))' ]] || nvidia-smi --list-gpus &>/dev/null; then \
	  $(MAKE) --no-print-directory run-demo; \
	else \
	  echo "No GPU was found, so this builds the CPU's side alone, in $(BUILD)-cpu."; \
	  echo "To build CUDA too: make demo CMAKE_FLAGS=-DWARPFOLD_CUDA=ON"; \
	  $(MAKE) --no-print-directory run-demo BUILD=$(BUILD)-cpu TOOLS=$(tools) cuda=-DWARPFOLD_CUDA=OFF; \
	fi

run-demo:
	$(call configure,EXAMPLES) $(cuda)
	$(compile) --target warpfold_demo
	$(BUILD)/bin/warpfold_demo

test:
	@$(setup) compiler cli tests mpi rust-nvptx
	$(call configure,CLI EXAMPLES TESTS)
	$(compile)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

# Given an interpreter of your own as PYTHON, such as one with the frameworks' CUDA builds, this installs none.
test-python: python = $(or $(PYTHON),$(tools)/frameworks/bin/python)
test-python:
	@$(setup) compiler cli mpi $(if $(PYTHON),,frameworks)
	$(call configure,CLI PYTHON) -DPython_EXECUTABLE="$$(command -v $(python))"
	$(compile) --target warpfold_python warpfold_cli
	PYTHONPATH=$(abspath $(BUILD))/python $(python) -m pytest --numprocesses=$(JOBS) $(ARGS)

test-rust: export CARGO_TARGET_DIR = $(abspath $(BUILD))/rust
test-rust: export WARPFOLD_LIB_DIR = $(abspath $(BUILD))/lib
test-rust:
	@$(setup) compiler rust
	$(call configure,)
	$(compile) --target warpfold
	cd rust && cargo fmt --check && cargo clippy --offline --locked --all-targets -- -D warnings
	cd rust && RUSTDOCFLAGS=-Dwarnings cargo doc --offline --locked
	cd rust && LD_LIBRARY_PATH=$$WARPFOLD_LIB_DIR cargo test --offline --locked $(ARGS)

# Each has a folder of its own, beside BUILD.
test-asan: sanitizers = address,undefined,float-cast-overflow
test-tsan: sanitizers = thread
test-asan test-tsan: test-%:
	@$(setup) compiler cli tests
	cmake -S . -B $(BUILD)-$* $(call switches,CLI TESTS) -DWARPFOLD_SANITIZE=$(sanitizers) \
	  -DWARPFOLD_CUDA=OFF -DWARPFOLD_PORTABLE=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD)-$* --parallel $(JOBS) --target warpfold_sanitized_tests
	ctest --test-dir $(BUILD)-$* --parallel $(JOBS) --output-on-failure --no-tests=error --label-regex sanitized

test-compute-sanitizer:
	@$(setup) compiler tests
	$(call configure,TESTS)
	$(compile) --target warpfold_tests $(foreach part,hardening exact group row matmul kernel,warpfold_$(part)_tests)
	JOBS=$(JOBS) tests/hardening/compute_sanitizer.sh $(BUILD)/bin $(ARGS)

test-arm: arm = $(BUILD)-arm
test-arm:
	@$(setup) compiler arm
	cmake -S tests/fingerprints -B $(arm) --toolchain $(CURDIR)/tests/fingerprints/aarch64.cmake \
	  -DCMAKE_BUILD_TYPE=Release -DCMAKE_FIND_ROOT_PATH=$(tools)/arm64 $(CMAKE_FLAGS)
	cmake --build $(arm) --parallel $(JOBS)
	$(call configure,)
	$(compile) --target warpfold
	tests/fingerprints/compare.sh $(BUILD)/lib $(arm)

# The release preset's architectures, unless CUDAARCHS names others.
wheel: export CUDAARCHS ?= $(shell grep --only-matching '75-real[^"]*' CMakePresets.json)
wheel:
	@$(setup) compiler cli wheel rust-nvptx
	scripts/build_wheel.sh $(tools)/wheel/bin/python $(BUILD)/dist $(ARGS)

bench:
	@$(setup) compiler cli python
	$(call configure,BENCHMARK) -DWARPFOLD_CCCL_INCLUDE="$$(scripts/fetch_cccl.sh $(tools))"
	$(compile) --target warpfold_bench
	$(BUILD)/bin/warpfold_bench $(ARGS)

web:
	python3 web/serve.py $(ARGS)

# Both compare with the native library's bits.
test-web bench-web: export WARPFOLD_LIBRARY = $(abspath $(BUILD))/lib/libwarpfold.so

test-web:
	@$(setup) compiler web browser
	$(call configure,)
	$(compile) --target warpfold
	cd web && $(tools)/web/bin/python -m pytest --numprocesses=$(JOBS) --dist=loadfile $(ARGS)

bench-web:
	@$(setup) compiler web
	$(call configure,)
	$(compile) --target warpfold
	$(tools)/web/bin/python web/native/wgpu_bench.py $(ARGS)

fuzz:
	@$(setup) cli fuzz
	tests/fuzz/run.sh $(BUILD)/fuzz $(FUZZ_SECONDS)

hip:
	@$(setup) hip
	mkdir -p $(BUILD)/hip
	cd $(BUILD)/hip && HIP_PLATFORM=amd hipcc -x hip --offload-arch=gfx90a -std=c++17 -O2 -Wall -Wextra -Werror \
	  -I$(CURDIR) -c $(CURDIR)/ladder/sum/0[0-8]_*.cu

format:
	@$(setup) python lint
	scripts/lint.py --format $(FILES)

lint:
	@$(setup) compiler cli tests mpi python lint
	$(call configure,$(filter-out PYTHON,$(parts)))
	scripts/lint.py --build $(BUILD) $(FILES)
