# What the tests of merged reports need, the test of installation, and the benchmark of merging.

# nvcc's real launch stubs on the fake driver. The runtime has no debug information, as NVIDIA's.
$(TESTS)/stub-runtime.o: tests/analysis/merge/stub_runtime.c $(TEST_HEADERS) | $(TESTS)
	$(COMPILE) -g0 -O0 -c $< -o $@
$(TESTS)/sites-O%: tests/analysis/merge/sites.cu $(TESTS)/stub-runtime.o $(FAKE)
	$(NVCC) -O$* -g -arch=sm_90 -cudart none -cudadevrt none -Xlinker --build-id -o $@ \
	    $(filter-out $(FAKE),$^) -Xlinker $(FAKE)

# Optimised launchers, with a caller that lists its calls (O2) or does not (O0).
$(TESTS)/tail-calls.o: tests/analysis/merge/tail_calls.cu | $(TESTS)
	$(NVCC) -O2 -g -arch=sm_90 -c -o $@ $<
$(TESTS)/tail-caller-O%: tests/analysis/merge/tail_caller.cpp $(TESTS)/tail-calls.o \
    $(TESTS)/stub-runtime.o $(FAKE)
	$(NVCC) -O$* -g -arch=sm_90 -cudart none -cudadevrt none -Xlinker --build-id -o $@ \
	    $(filter-out $(FAKE),$^) -Xlinker $(FAKE)

test-programs: $(TESTS)/sites-O0 $(TESTS)/sites-O2 $(TESTS)/tail-caller-O0 $(TESTS)/tail-caller-O2

.PHONY: run-bench-merge
run-bench-merge: all
	python3 tests/analysis/merge/bench_merge.py $(BUILD)/warplint

.PHONY: test-gpu-fleet
test-gpu-fleet:
	@$(MAKE) --no-print-directory test-gpu TEST_FLAGS='"ranks/*"'
