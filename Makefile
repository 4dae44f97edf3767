# A thin front for CMake. On Debian and Ubuntu, each target first installs the packages it lacks.

PREFIX ?= /usr/local
BUILD ?= build
JOBS ?= $(shell nproc)

# $(call build,FOLDER,CMAKE OPTIONS,TARGETS)
build = cmake -S . -B "$(1)" --log-level=WARNING $(2) && \
        cmake --build "$(1)" --parallel $(JOBS) $(if $(3),--target $(3))
check = ctest --test-dir "$(1)" --parallel $(JOBS) --output-on-failure --no-tests=error

EVERYTHING = -DCOTAN_TESTS=ON -DCOTAN_EXAMPLES=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
SANITIZED = -DCOTAN_TESTS=ON -DCOTAN_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=None \
            -DCMAKE_C_FLAGS=-O1 -DCOTAN_TEST_CACHE="$$(realpath "$(BUILD)")/test-cache"

MAKEFLAGS += --no-print-directory

.PHONY: all demo test bench oracle install lint clean

all:
	@scripts/packages.sh library tool
	@$(call build,$(BUILD))

demo:
	@scripts/packages.sh library tool examples
	@$(call build,$(BUILD),-DCOTAN_EXAMPLES=ON,fashion_mnist fit_ode)
	@"$(BUILD)/examples/fashion_mnist"
	@"$(BUILD)/examples/ordinary_c/fit_ode"

test:
	@scripts/packages.sh library tool examples tests
	@$(call build,$(BUILD),$(EVERYTHING))
	@$(call check,$(BUILD))
	@$(call build,$(BUILD)/sanitized,$(SANITIZED))
	@$(call check,$(BUILD)/sanitized)

# With WORKLOADS="mlp lstm", just those, and not the table of single ops.
bench:
	@scripts/packages.sh library tool examples python
	@$(call build,$(BUILD),-DCOTAN_EXAMPLES=ON,bench_arrays bench_ops)
	@scripts/python.sh "$(BUILD)/peers" bench/requirements.txt
	@"$(BUILD)/peers/bin/python" bench/compare.py "$(BUILD)/bench/bench_arrays" $(WORKLOADS)
	@$(if $(WORKLOADS),,"$(BUILD)/peers/bin/python" bench/ops.py "$(BUILD)/bench/bench_ops")

# Compares values and derivatives with JAX's.
oracle: all
	@scripts/packages.sh python
	@scripts/python.sh "$(BUILD)/peers" bench/requirements.txt
	@"$(BUILD)/peers/bin/python" tests/oracle/against_jax.py "$(BUILD)/src/libcotan.so"

install: all
	@cmake --install "$(BUILD)" --prefix "$(PREFIX)"

# The format, clang-tidy, a build by each compiler with warnings as errors, ruff and mypy.
lint:
	@scripts/packages.sh library tool examples tests python lint
	@scripts/lint.sh "$(BUILD)" $(JOBS)

clean:
	rm -rf "$(BUILD)"
