# A stand-in for NCCL, and a library that calls it as a framework does.

$(TESTS)/libfake-nccl.so: tests/hosts/nccl.c $(FAKE)
	$(LIBRARY)
$(TESTS)/libcollectives.so: tests/hosts/nccl.c $(TESTS)/libfake-nccl.so $(FAKE)
	$(LIBRARY) -DAS_USER -fno-optimize-sibling-calls
test-programs: $(TESTS)/libcollectives.so

.PHONY: run-bench-ranks
run-bench-ranks: all $(TESTS)/libcollectives.so $(TESTS)/nvml/libnvidia-ml.so.1
	python3 tests/analysis/merge/job/trials.py $(BUILD)/warplint made 100 10000
	python3 tests/analysis/merge/job/trials.py $(BUILD)/warplint fake 100 8
