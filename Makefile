# A front for CMake. BUILD is the build folder, and OPTIONS are passed to cmake.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
MAKEFLAGS += --no-print-directory

.PHONY: all configure demo install uninstall wheel test test-installs bench lint clean

all: configure
	$(COMPILE) --target product

configure:
	@scripts/install-packages packages.txt
	cmake -S . -B $(BUILD) --log-level=WARNING $(OPTIONS)

demo: all
	$(BUILD)/kith synth cohort -o $(BUILD)/demo/data
	$(BUILD)/kith fit $(BUILD)/demo/data/cohort.csv --label fatty_liver --id id -o $(BUILD)/demo/out

install: all
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"
	$(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(PREFIX)),-ldconfig))

# It learns the files' names from an installation of its own.
uninstall: all
	rm -rf $(BUILD)/listed
	DESTDIR= cmake --install $(BUILD) --prefix $(BUILD)/listed >/dev/null
	find $(BUILD)/listed ! -type d -printf '%P\n' | xargs -I{} rm -fv "$(DESTDIR)$(PREFIX)/{}"
	rm -dfv "$(DESTDIR)$(PREFIX)"/include/kith "$(DESTDIR)$(PREFIX)"/lib*/cmake/kith
	rm -rf $(BUILD)/listed

# Writes the sdist, and from it a wheel that carries its libraries.
wheel:
	@scripts/install-packages packages.txt
	scripts/make-venv $(BUILD)/wheel-tools scripts/wheel-requirements.txt
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(BUILD)/wheel-tools/bin/python scripts/build_wheel.py dist

# The pages are tested in Chromium. Ubuntu has it only as a snap, so there that test may be skipped.
test: configure
	@if grep -qsx ID=debian /etc/os-release; then scripts/install-packages tests/packages.txt || true; fi
	$(COMPILE)
	cd $(BUILD) && OMP_WAIT_POLICY=passive ctest --output-on-failure --parallel $(JOBS)

# Installs the wheel, the sdist and the git repository, each in a clean environment.
test-installs: wheel
	scripts/make-venv $(BUILD)/venv tests/python/requirements.txt
	$(BUILD)/venv/bin/python -m pytest tests/packaging $(PYTEST_OPTIONS)

bench: configure
	$(COMPILE)
	bench/run

lint: configure
	scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD)
