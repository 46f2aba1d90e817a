# `make` builds the shim and the command line, and installs nothing.
# The targets in PREPARED first get what they lack, through env/deps.sh.
# `make install`, `dist` and `wheel` are in env/install.mk. `make help` prints these lines:
#
## Build and install:
##   all           the shim and the command line, in BUILD (build)
##   demo          lint some faulty programs, on the GPU if there is one
##   install       copy everything to PREFIX (/usr/local), under DESTDIR
##   uninstall     remove it from there
##   dist          a tarball that runs on other machines
##   wheel         a package for pip
##   clean         remove BUILD
##
## Check a change:
##   test          the quick tests, with no GPU; TEST_FLAGS='--filter "run/*"'
##   test-all      those and the slow ones, with the tools that they need (2.5 GB)
##   lint          the layers, the format and the linters; ONLY=regex picks files
##   docs          write the rules' pages and the schema of reports again
##   test-gpu      the tests on a real GPU; TEST_FLAGS='"*"' runs all of them
##   test-install  install from a clone, the tarball and the wheel
##   test-reach    the builds for glibc 2.28, clang and aarch64
##   fuzz          the readers of binaries and PTX, for FUZZ_SECONDS (60)
##
## Measure:
##   bench         what the shim costs a program
##   bench-commands
##                 how long each command takes, on small and large inputs
##   bench-merge   how long the reports of a large job take to merge
##   bench-ranks   how often a planted straggler is named, and a healthy job accused
##   bench-top     how quickly `warplint top` draws a large job

BUILD ?= build
CUDA_HOME := $(shell env/find-cuda.sh)
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wformat=2 \
    -Wno-missing-field-initializers
INCLUDES = -D_GNU_SOURCE -I. -isystem $(CUDA_HOME)/include
COMPILE = $(CC) -std=gnu11 $(INCLUDES) $(CPPFLAGS) $(WARNINGS) $(WERROR) -fPIC $(CFLAGS)

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(wildcard $(1))))
ANALYSIS := $(BUILD)/libanalysis.a
# The C++ demangler is linked in from the compiler's static support library.
DEMANGLER := -l:libsupc++.a
# The shim takes what it calls from an archive of the first folders, which need only libc. The
# command line and the tests link all of them whole.
LINKED_FOLDERS := base gpu time run run/* findings rules rules/* pipeline report
OTHER_FOLDERS := code code/* merge merge/* diff formats formats/* top
TOOLS := $(call objects,$(LINKED_FOLDERS:%=analysis/%/*.c) $(OTHER_FOLDERS:%=analysis/%/*.c))
TOOL_LIBS := -ljansson -ldw -lelf -lzstd -llz4 -lncursesw -lm -pthread

PREPARED := demo dist wheel test test-all test-install test-reach test-gpu bench bench-commands bench-merge bench-ranks bench-top lint
.PHONY: all clean docs help $(PREPARED)
.DELETE_ON_ERROR:

SHIMS := $(BUILD)/libwarplint.so $(BUILD)/libwarplint-mpi.so
all: $(SHIMS) $(BUILD)/warplint

# Only before the first compilation: `sudo make install` has lost the user's PATH and CUDA_HOME.
$(BUILD)/obj:
	@env/deps.sh --check build
	@mkdir -p $@

$(BUILD)/obj/%.o: %.c | $(BUILD)/obj
	@mkdir -p $(@D)
	$(COMPILE) -fvisibility=hidden -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.S | $(BUILD)/obj
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c $< -o $@

$(ANALYSIS): $(call objects,$(LINKED_FOLDERS:%=analysis/%/*.c) analysis/code/fatbin.c analysis/code/build.c)
	rm -f $@
	$(AR) rcs $@ $^

# Only the second shim wraps MPI. Programs look for it by weak references, and other tools wrap it.
MPI_WRAPPERS := $(call objects,shim/intercept/mpi.c)
$(BUILD)/libwarplint-mpi.so: $(MPI_WRAPPERS)

# The unwinder is linked in, so that it needs only libc.
# Bound now, so that no wrapped call enters the loader; never unloaded, as hosts keep its addresses.
# tests/bench/ adds a file of its own to the third.
$(SHIMS) $(BUILD)/tests/libwarplint-switched.so: $(filter-out $(MPI_WRAPPERS),$(call objects,shim/*.c shim/*/*.c shim/*/*.S)) $(ANALYSIS) shim/intercept/exports.map
	$(CC) -shared $(CFLAGS) $(LDFLAGS) $(WRAPS) -o $@ $(filter %.o,$^) $(ANALYSIS) $(DEMANGLER) -pthread -ldl -static-libgcc \
	    -Wl,--version-script=shim/intercept/exports.map,--exclude-libs,ALL,-z,defs,-z,now,-z,nodelete

# The tarball carries its libraries in lib/warplint. The older kind of path also finds theirs.
$(BUILD)/warplint: $(call objects,analysis/cli/*.c analysis/cli/commands/*.c) $(TOOLS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(DEMANGLER) $(TOOL_LIBS) \
	    -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/warplint'

# Vectors only add to the work of keeping a launch's arguments.
$(BUILD)/obj/shim/intercept/entry_points.o: private INCLUDES += -fno-tree-slp-vectorize

# The assembler embeds the page, so the compiler's list of dependencies lacks it.
$(BUILD)/obj/analysis/formats/html.o: $(wildcard analysis/formats/page/*)

# `explain` shows parts of these programs. The folder changes when one is added or removed.
$(BUILD)/examples.txt: kernels/rules $(wildcard kernels/rules/*.cu kernels/rules/*.py) | $(BUILD)/obj
	tail -n +1 $(sort $(filter %.cu %.py,$^)) > $@
$(BUILD)/obj/analysis/formats/examples.o: $(BUILD)/examples.txt
$(BUILD)/obj/analysis/formats/examples.o: private INCLUDES += -Wa,-I$(BUILD)

docs: $(BUILD)/warplint
	env/write-docs.sh $< docs

# Each runs in a second make, which finds a toolkit that the first has just installed.
$(PREPARED):
	@env/deps.sh $@
	@$(MAKE) --no-print-directory run-$@

help:
	@sed -n 's/^## \?//p' Makefile

clean:
	rm -rf $(BUILD)

include env/install.mk tests/build.mk $(wildcard kernels/*.mk tests/*/build.mk tests/*/*/build.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
