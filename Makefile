# Short ways to build, try and test Kiln. Each installs what is missing first, and says what.

BUILD ?= build
PYTHON ?= python3
JOBS ?= $(shell nproc)
KILN := $(BUILD)/bin/kiln
BINDING_PACKAGES := python3-dev libopenmpi-dev openmpi-bin
CTEST = ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
ARCHITECTURES := $(if $(filter aarch64,$(shell uname -m)),armv8-a,x86-64-v3 x86-64-v4)

.PHONY: build test test-long fuzz faults accuracy sanitize demo lint bench bench-ranks tune clean
.PHONY: compiler configure packages tools test-tools lint-tools

# Brings the virtual environment $(@D) up to the requirements in $<.
define install_requirements
	@echo "Installing $< into $(@D)"
	@$(PYTHON) -m venv $(@D)
	@$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@
endef

build: $(BUILD)/venv/linked
	cmake --build $(BUILD) --parallel $(JOBS)

test: build test-tools
	$(CTEST)

# Every test at its full volume.
test-long: build test-tools
	KILN_LONG=1 $(CTEST) --timeout 7200

# Plants a fault in each pass, and looks for a random program that catches it.
faults: build
	cmake --build $(BUILD) --target kiln_planted
	cd tests && KILN_BIN=$(abspath $(KILN))_planted \
		$(abspath $(BUILD))/venv/bin/python -u -m random_programs.faults

# The long forms of two tests: the math functions against MPFR, and what kernels do with memory.
LONG_TEST = KILN_LONG=1 KILN_BIN=$(abspath $(KILN)) $(BUILD)/venv/bin/python -m pytest -q -s

accuracy: build
	@scripts/setup libmpfr-dev
	$(LONG_TEST) tests/test_accuracy.py

sanitize: build
	@scripts/setup libclang-rt-22-dev
	$(LONG_TEST) tests/test_memory.py

demo: compiler
	$(KILN) run examples/demo.k
	$(KILN) explain examples/demo.k

lint: lint-tools
	scripts/lint $(BUILD)/lint $(JOBS)

# FILTER and PEERS take words, and BENCH_FLAGS such as `--kiln`. See docs/benchmarks.md.
bench: build $(BUILD)/bench-venv/installed
	@scripts/setup libbenchmark-dev libeigen3-dev
	KILN_BIN=$(abspath $(KILN)) PYTHONPATH=$(abspath $(BUILD))/python \
		KILN_BENCH_DIR=$(or $(KILN_BENCH_DIR),$(BUILD)/bench) \
		$(BUILD)/bench-venv/bin/python benchmarks/run.py $(BENCH_FLAGS) --peers "$(PEERS)" $(FILTER)

# Two threads of one process, and then two ranks of one thread.
bench-ranks: build
	cmake --build $(BUILD) --target ranks_benchmark
	KILN_THREADS=2 OMP_PROC_BIND=true mpirun --bind-to none -n 1 $(BUILD)/bin/ranks_benchmark
	mpirun --use-hwthread-cpus --bind-to hwthread -n 2 $(BUILD)/bin/ranks_benchmark

# Fuzzes each parser under ASan and UBSan. FUZZ_FLAGS takes such as `--minutes 60 k uir`.
fuzz: build $(BUILD)/fuzz/venv/installed
	@scripts/setup libclang-rt-22-dev
	KILN_BIN=$(abspath $(KILN)) PYTHONPATH=$(abspath $(BUILD))/python:tests \
		$(BUILD)/fuzz/venv/bin/python -m fuzz.campaign \
		--folder $(abspath $(BUILD))/fuzz --jobs $(JOBS) $(FUZZ_FLAGS)

# Prints the rows of runtime/products/parameters.h that suit this machine.
tune: $(BUILD)/build.ninja
	cmake --build $(BUILD) --parallel $(JOBS) --target kiln_runtime
	@set -e; for architecture in $(ARCHITECTURES); do \
		$(CXX) -std=c++23 -O2 -march=$$architecture -ffp-contract=off -I$(BUILD)/include \
			benchmarks/tuning/tiles.cpp $(BUILD)/lib/libkiln_runtime.a -lgomp -o $(BUILD)/tune; \
		OMP_PROC_BIND=true $(BUILD)/tune; \
	done

clean:
	rm -rf $(BUILD)

compiler: $(BUILD)/build.ninja
	cmake --build $(BUILD) --parallel $(JOBS)

configure: $(BUILD)/build.ninja

packages:
	@scripts/setup

# Installs all that `test` and `lint` need. It builds nothing, so it may run beside `compiler`.
tools: test-tools lint-tools

test-tools: $(BUILD)/venv/nanobind
	@scripts/setup $(BINDING_PACKAGES) neovim libmpfr-dev libclang-rt-22-dev valgrind
	@scripts/setup-aarch64 $(BUILD)/aarch64

lint-tools: $(BUILD)/lint/venv/installed
	@scripts/setup clang-format-22 clang-tidy-22 git python3-dev

$(BUILD)/build.ninja: | packages
	cmake -S . -B $(BUILD) -G Ninja -DKILN_WARNINGS_AS_ERRORS=ON $(CMAKE_FLAGS)

$(BUILD)/venv/installed: tests/requirements.txt | packages
	$(install_requirements)

$(BUILD)/venv/nanobind: python/requirements.txt $(BUILD)/venv/installed
	$(install_requirements)

# Adds the Python package to the build, and the folder that it is built in to the environment.
$(BUILD)/venv/linked: $(BUILD)/venv/nanobind | $(BUILD)/build.ninja
	@scripts/setup $(BINDING_PACKAGES)
	cmake -S . -B $(BUILD) -DKILN_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(abspath $(@D))/bin/python"
	@cd $(@D)/lib/python*/site-packages && echo ../../../../python > kiln.pth
	@touch $@

$(BUILD)/lint/venv/installed: scripts/lint-requirements.txt | packages
	$(install_requirements)

$(BUILD)/fuzz/venv/installed: tests/fuzz/requirements.txt python/requirements.txt | packages
	$(install_requirements)

$(BUILD)/bench-venv/installed: benchmarks/requirements.txt | packages
	$(install_requirements)
