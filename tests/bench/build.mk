# What the shim costs its host, measured on the fake driver.

$(TESTS)/bench-%: tests/bench/%.c tests/bench/workload.h $(ANALYSIS) $(TEST_HEADERS) $(FAKE)
	$(PROGRAM)

# BENCH_FLAGS picks parts: instructions, calls, misses, waits, shapes, start, memory, stacks or soak.
.PHONY: bench-host
bench-host: $(BUILD)/libwarplint.so $(TESTS)/bench-launches $(TESTS)/bench-shapes \
    $(TESTS)/bench-calls $(TESTS)/bench-churn
	python3 tests/bench/bench_host.py $(BUILD) $(BENCH_FLAGS)
