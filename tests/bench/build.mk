# What the shim costs its host, measured on the fake driver.

$(TESTS)/bench-%: tests/bench/%.c tests/bench/workload.h $(ANALYSIS) $(TEST_HEADERS) $(FAKE)
	$(PROGRAM)

SWITCHED := $(TESTS)/libwarplint-switched.so
$(SWITCHED): $(call objects,tests/bench/switch.c) | $(TESTS)
$(SWITCHED): private WRAPS = $(shell sed -n 's/^WRAPPED(\(.*\));/-Wl,--wrap=\1/p' tests/bench/switch.c)
test-programs gpu-programs: $(SWITCHED)

.PHONY: bench-probes
bench-probes: $(SWITCHED) $(FAKE)
	python3 tests/gpu/bench_probes.py --build $(BUILD) $$(env/has-gpu.sh || echo --fake) $(BENCH_FLAGS)

# BENCH_FLAGS picks parts: instructions, calls, misses, waits, shapes, start, memory, stacks or soak.
.PHONY: bench-host
bench-host: $(BUILD)/libwarplint.so $(TESTS)/bench-launches $(TESTS)/bench-shapes \
    $(TESTS)/bench-calls $(TESTS)/bench-churn
	python3 tests/bench/bench_host.py $(BUILD) $(BENCH_FLAGS)

.PHONY: run-bench-commands
run-bench-commands: all $(TESTS)/host $(FAKE)
	python3 tests/bench/bench_commands.py $(BUILD)
