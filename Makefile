# A front for CMake. BUILD is the build folder, and OPTIONS are passed to cmake.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
MAKEFLAGS += --no-print-directory

.PHONY: all configure demo test bench lint clean

all: configure
	$(COMPILE) --target kith

configure:
	@scripts/install-packages packages.txt
	cmake -S . -B $(BUILD) --log-level=WARNING $(OPTIONS)

demo: all
	$(BUILD)/kith synth cohort -o $(BUILD)/demo/data
	$(BUILD)/kith fit $(BUILD)/demo/data/cohort.csv --label fatty_liver --id id -o $(BUILD)/demo/out

# The pages are tested in Chromium. Ubuntu has it only as a snap, so there that test may be skipped.
test: configure
	@if grep -qsx ID=debian /etc/os-release; then scripts/install-packages tests/packages.txt || true; fi
	$(COMPILE)
	cd $(BUILD) && OMP_WAIT_POLICY=passive ctest --output-on-failure --parallel $(JOBS)

bench: configure
	$(COMPILE)
	bench/run

lint: configure
	scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD)
