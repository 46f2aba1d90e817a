# The benchmark of `warplint top`.

.PHONY: run-bench-top
run-bench-top: all
	python3 tests/analysis/top/bench_top.py $(BUILD)/warplint
