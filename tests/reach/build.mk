# What the loader's tests need beyond tests/hosts.

test-programs reach-programs: $(TESTS)/forking-host
$(TESTS)/forking-host: tests/reach/forking_host.c | $(TESTS)
	$(PROGRAM)
$(TESTS)/libsites.so: LIBRARY += -Wl,--build-id

# `make test-reach`: other builds of the shim and the hosts, and scenarios on each.

cuda_headers = $(abspath .deps/cuda-headers-$(1)/targets/x86_64-linux)
CROSS_TOOLS := $(abspath .deps/aarch64)
QEMU = $(shell command -v qemu-aarch64)
ON_OLD_GLIBC = -Wl,--dynamic-linker=$(firstword $(wildcard $(RELEASE_SYSROOT)/lib*/ld-linux*)) \
    -Wl,--disable-new-dtags,-rpath,$(RELEASE_SYSROOT)/lib64:$(RELEASE_TOOLS)/lib

# For each build: the files without which it is skipped, and how to make it. run.sh has its tests.
NEEDS.release =
MAKE.release = $(AS_RELEASE) HOST_LDFLAGS='$(ON_OLD_GLIBC)'

NEEDS.clang = $(or $(shell command -v clang),clang) $(call cuda_headers,12.6)
MAKE.clang = BUILD=$(BUILD)/clang CC=clang CUDA_HOME=$(call cuda_headers,12.6) \
    LEFT_OUT='%-sanitizer runtime-%' all

# The cross compiler has no Jansson or elfutils, so the command is compiled but not linked.
NEEDS.aarch64 = $(or $(QEMU),qemu-aarch64) $(CROSS_TOOLS)/bin $(call cuda_headers,13)
MAKE.aarch64 = BUILD=$(BUILD)/aarch64 CC=$(CROSS_TOOLS)/bin/aarch64-conda-linux-gnu-gcc \
    CPPFLAGS='$(RELEASE_HEADERS)' CUDA_HOME=$(call cuda_headers,13) \
    LEFT_OUT='%-sanitizer runtime-%' reach-objects

REACH_BUILDS := release clang aarch64
lacking = $(filter-out $(wildcard $(NEEDS.$(1))),$(NEEDS.$(1)))
POSSIBLE_BUILDS = $(foreach build,$(REACH_BUILDS),$(if $(call lacking,$(build)),,$(build)))

PROGRAM += $(HOST_LDFLAGS)

.PHONY: reach-objects reach-programs run-test-reach $(REACH_BUILDS:%=reach-%)
reach-objects: $(call objects,analysis/cli/*.c analysis/cli/commands/*.c) $(TOOLS)
reach-programs: $(BUILD)/libwarplint.so shim-O0 $(FAKE) \
    $(addprefix $(TESTS)/,$(filter-out $(LEFT_OUT),$(HOSTS)))

$(TESTS)/emulate: tests/reach/emulate.c | $(TESTS)
	$(COMPILE) -static -o $@ $<

reach-release: run-dist
reach-aarch64: $(TESTS)/emulate
$(REACH_BUILDS:%=reach-%): reach-%:
	$(if $(call lacking,$*),@echo 'reach: SKIPPED the $* build for lack of $(call lacking,$*)', \
	    +$(MAKE) --no-print-directory -s $(MAKE.$*) reach-programs)

run-test-reach: test-programs shim-O0 $(REACH_BUILDS:%=reach-%)
	tests/reach/tarball.sh $(BUILD)/$(DIST).tar.gz $(RELEASE)/tests $(RELEASE_SYSROOT)
	tests/reach/run.sh $(BUILD) $(POSSIBLE_BUILDS)

.PHONY: run-test-install
run-test-install: run-wheel $(FAKE) $(TESTS)/host $(TESTS)/libsites.so $(TESTS)/samples/sample.ptx
	+CUDA_HOME=$(CUDA_HOME) tests/reach/install.sh $(BUILD) $(BUILD)/$(DIST).tar.gz
	CUDA_HOME=$(CUDA_HOME) tests/reach/wheel.sh $(BUILD) $(BUILD)/warplint-*.whl
