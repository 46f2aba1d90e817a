# The fake driver, the programs that run on it, and the test suites.

TESTS := $(BUILD)/tests
FAKE := $(TESTS)/libcuda.so.1
CUDA_LIBS = $(firstword $(wildcard $(CUDA_HOME)/lib64 $(CUDA_HOME)/lib))
FAKE_SOURCES := $(wildcard tests/fake/*.c) shim/os/objects.c shim/os/forks.c
HOST_SOURCES := $(wildcard tests/hosts/host*.c)
TEST_HEADERS := $(wildcard tests/fake/*.h tests/hosts/*.h) shim/api/warplint.h
LIBRARY = $(COMPILE) -shared -Wl,-soname,$(@F) -o $@ $(filter %.c %.a %.so %.so.1,$^) -pthread -ldl
PROGRAM = $(COMPILE) -o $@ $(filter %.c %.a %.so.1,$^) -pthread -ldl -lm

$(TESTS):
	mkdir -p $@

# The real driver is linked SYMBOLIC too.
$(FAKE): $(FAKE_SOURCES) $(ANALYSIS) $(TEST_HEADERS) | $(TESTS)
	$(LIBRARY) -Wl,-Bsymbolic,--exclude-libs,ALL

$(TESTS)/host: $(HOST_SOURCES) $(ANALYSIS) $(TEST_HEADERS) | $(TESTS)
	$(PROGRAM)
$(TESTS)/host-linked: $(HOST_SOURCES) $(ANALYSIS) $(TEST_HEADERS) $(FAKE)
	$(PROGRAM) -DLINKED
$(TESTS)/host-%-sanitizer: $(HOST_SOURCES) $(ANALYSIS) $(TEST_HEADERS) | $(TESTS)
	$(PROGRAM) -fsanitize=$*
# A privileged program ignores LD_PRELOAD and LD_LIBRARY_PATH, so this one is linked to the shim,
# ahead of an older glibc's libdl.
$(TESTS)/host-with-shim: $(HOST_SOURCES) $(ANALYSIS) $(TEST_HEADERS) $(BUILD)/libwarplint.so | $(TESTS)
	$(COMPILE) -o $@ $(filter %.c %.a,$^) -Wl,--no-as-needed $(abspath $(filter %.so,$^)) \
	    -pthread -ldl -lm -Wl,--disable-new-dtags,-rpath,$(abspath $(TESTS)) $(HOST_LDFLAGS)
$(TESTS)/loader-host: tests/hosts/loader_host.c $(ANALYSIS) | $(TESTS)
	$(PROGRAM)
$(TESTS)/libplugin.so: tests/hosts/plugin.c $(FAKE)
	$(LIBRARY)
$(TESTS)/libsites.so: tests/hosts/sites_host.c $(FAKE)
	$(LIBRARY) -fno-optimize-sibling-calls
$(TESTS)/libcublas.so.0: tests/hosts/resources_host.c $(FAKE)
	$(LIBRARY) -fno-optimize-sibling-calls -DAS_CUBLAS
$(TESTS)/libresources.so: tests/hosts/resources_host.c $(FAKE) $(TESTS)/libcublas.so.0
	$(LIBRARY) -fno-optimize-sibling-calls $(TESTS)/libcublas.so.0
$(TESTS)/libinterposer.so: tests/hosts/interposer.c | $(TESTS)
	$(LIBRARY) -fno-optimize-sibling-calls

$(TESTS)/runtime-static: tests/hosts/runtime_host.c | $(TESTS)
	$(PROGRAM) $(CUDA_LIBS)/libcudart_static.a -lrt -l:libstdc++.so.6
$(TESTS)/runtime-shared: tests/hosts/runtime_host.c | $(TESTS)
	$(PROGRAM) -L$(CUDA_LIBS) -lcudart -Wl,-rpath,$(CUDA_LIBS)

# env/deps.sh fetches a CUDA 12 runtime when it can; without one, its tests are skipped.
CUDA_12_LIBS := $(abspath $(wildcard .deps/cuda-12/lib))
$(TESTS)/runtime-12-static: tests/hosts/runtime_host.c | $(TESTS)
	$(PROGRAM) $(CUDA_12_LIBS)/libcudart_static.a -lrt -l:libstdc++.so.6
$(TESTS)/runtime-12-shared: tests/hosts/runtime_host.c | $(TESTS)
	$(PROGRAM) $(CUDA_12_LIBS)/libcudart.so.12 -Wl,-rpath,$(CUDA_12_LIBS)

# Three runtimes for one process. Two share a symbol version, as those bundled in wheels do.
$(TESTS)/libruntime-%.so: tests/hosts/small_runtime.c $(FAKE)
	echo 'libcudart.so.$(subst a,,$(subst b,,$*)) { global: cuda*; };' > $@.map
	$(LIBRARY) -DWHICH=$(subst a,1,$(subst b,2,$*)) -Wl,--version-script=$@.map
$(TESTS)/libuses-%.so: tests/hosts/small_runtime.c $(TESTS)/libruntime-%.so $(FAKE)
	$(LIBRARY) -DUSER -Wl,-rpath-link,$(TESTS)

$(TESTS)/libfailing-malloc.so: tests/hosts/failing_malloc.c shim/os/objects.c shim/os/forks.c $(ANALYSIS) | $(TESTS)
	$(LIBRARY) -fno-builtin -Wl,-Bsymbolic,--exclude-libs,ALL

$(TESTS)/liblazy-malloc.so: tests/hosts/lazy_malloc.c | $(TESTS)
	$(LIBRARY) -fno-builtin
$(TESTS)/libprofiler.so: tests/hosts/profiler.c shim/os/objects.c shim/os/forks.c $(ANALYSIS) $(FAKE)
	$(LIBRARY) -Wl,-Bsymbolic,--exclude-libs,ALL,--no-as-needed $(FAKE)

$(TESTS)/nvml/libnvidia-ml.so.1: tests/hosts/nvml.c
	mkdir -p $(@D) && $(LIBRARY)

$(TESTS)/libtroubles.so: tests/hosts/troubles.c | $(TESTS)
	$(LIBRARY)
$(TESTS)/liblarge-storage.so: tests/hosts/troubles.c | $(TESTS)
	$(LIBRARY) -DLARGE_STORAGE

# Whatever the outer layer does not define is found in the inner, which it depends on.
$(TESTS)/two-layer/libcuda.so.1.1: $(FAKE_SOURCES) $(ANALYSIS) $(TEST_HEADERS)
	mkdir -p $(@D) && $(LIBRARY) -Wl,-Bsymbolic,--exclude-libs,ALL
$(TESTS)/two-layer/libcuda.so.1: tests/hosts/outer_driver.c $(TESTS)/two-layer/libcuda.so.1.1
	$(LIBRARY) -Wl,-Bsymbolic,--no-as-needed $(word 2,$^)

$(TESTS)/lock-order: tests/shim/os/lock_order.c shim/os/locks.c | $(TESTS)
	$(PROGRAM) -DCHECK_LOCKS
test-programs: $(TESTS)/lock-order

$(TESTS)/ptxas: | $(TESTS)
	ln -sf $(dir $(NVCC))ptxas $@

# More shims. dlsym's tail jump must not depend on the optimiser, hence the first.
# All of them check the order of locks.
SHIM_FLAGS_O0 := -O0
SHIM_FLAGS_address := -O1 -g -fsanitize=address,undefined
SHIM_FLAGS_thread := -O1 -g -fsanitize=thread
OTHER_SHIMS := shim-O0 shim-address shim-thread
.PHONY: $(OTHER_SHIMS)
$(OTHER_SHIMS): shim-%:
	@$(MAKE) --no-print-directory -s BUILD=$(BUILD)/$* CFLAGS='$(SHIM_FLAGS_$*) -DCHECK_LOCKS' \
	    $(BUILD)/$*/libwarplint.so

HOSTS := host host-linked host-address-sanitizer host-thread-sanitizer loader-host libplugin.so \
    host-with-shim libfailing-malloc.so libtroubles.so liblarge-storage.so two-layer/libcuda.so.1 \
    nvml/libnvidia-ml.so.1 liblazy-malloc.so libsites.so libresources.so libinterposer.so libprofiler.so runtime-static runtime-shared \
    $(if $(CUDA_12_LIBS),runtime-12-static runtime-12-shared) \
    $(foreach v,12a 12b 13,libruntime-$(v).so libuses-$(v).so)

# Criterion's macros convert freely, and define more than they use.
$(BUILD)/obj/tests/%.o: WARNINGS += -Wno-conversion -Wno-format-nonliteral -Wno-shadow
# The suite calls these parts of the shim itself. live.c runs most of them, on a clock of its own.
LIVE_PARTS := $(call objects,$(patsubst %,shim/%.c,output/output output/log output/notices output/recorder \
    os/files os/forks os/objects process/settings process/gaps process/allowance callsite/known_stacks))
SUITE := tests/support/*.c tests/bench/test_*.c tests/recordings/test_*.c tests/*/*/test_*.c tests/*/*/*/test_*.c
$(TESTS)/suite: $(call objects,$(SUITE)) $(LIVE_PARTS) $(TOOLS) | $(TESTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(DEMANGLER) -lcriterion $(TOOL_LIBS) -Wl,--wrap=clock_gettime,--wrap=fnmatch

.PHONY: test-programs run-test run-test-all run-lint run-test-gpu
test-programs: all $(FAKE) $(HOSTS:%=$(TESTS)/%) $(TESTS)/ptxas $(TESTS)/suite

run-test: test-programs
	QUICK_TESTS=1 $(TESTS)/suite --jobs 2 $(TEST_FLAGS)

run-test-all: test-programs $(OTHER_SHIMS)
	$(TESTS)/suite --jobs 2 $(TEST_FLAGS)

run-test-gpu: all gpu-programs run-wheel
	python3 tests/gpu/suite.py --build $(BUILD) $(TEST_FLAGS)

run-lint:
	env/lint.sh $(INCLUDES) $(WARNINGS)
