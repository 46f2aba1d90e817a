# The CUDA programs: a faulty and a fixed one for each rule, the demo, and the benchmark.

KERNELS := $(BUILD)/kernels
# nvcc finds its headers from its own path, and in conda's layout this one is a link.
NVCC ?= $(firstword $(realpath $(CUDA_HOME)/bin/nvcc) nvcc)
# Without a GPU to ask, build for the one that the tests were written on.
NVCC_ARCH ?= $(if $(shell env/has-gpu.sh && echo yes),native,sm_90)
CUPTI = $(addprefix -I,$(wildcard $(CUDA_HOME)/extras/CUPTI/include)) \
    $(addprefix -L,$(CUPTI_LIBS)) -lcupti
CUPTI_LIBS = $(CUDA_LIBS) $(wildcard $(CUDA_HOME)/extras/CUPTI/lib64)
CUDA_PROGRAM = mkdir -p $(@D) && $(NVCC) -O2 -g -std=c++17 -arch=$(NVCC_ARCH) -I. -o $@ $<
# Shared libraries of the toolkit are found without help from the user.
RUN_PATH = $(foreach folder,$(CUPTI_LIBS),-Xlinker -rpath=$(folder))

# A program that has a line `// library: NAME` is built only if the toolkit has that library.
library_of = $(shell sed -n 's|^// library: ||p' $(1))
has_library = $(if $(1),$(wildcard $(CUDA_HOME)/include/$(1).h),yes)
RULE_PROGRAMS := $(patsubst kernels/%.cu,$(KERNELS)/%,$(foreach source, \
    $(wildcard kernels/rules/*.cu),$(if $(call has_library,$(call library_of,$(source))),$(source))))

$(RULE_PROGRAMS): $(KERNELS)/%: kernels/%.cu kernels/common.h
	$(CUDA_PROGRAM) -lineinfo $(filter %.o,$^) $(foreach name,$(call library_of,$<),-l$(name) $(RUN_PATH))

# A build flag holds for a whole file. So a rule's program that has a line `// faulty flags: FLAGS`
# is compiled a second time with those, and linked in. An -arch among them replaces the usual one.
FAULTY_FLAGS = $(shell sed -n 's|^// faulty flags: ||p' $<)
REPLACED_FLAGS = $(if $(filter -arch=%,$(FAULTY_FLAGS)),-arch=%)
COMPILED_TWICE := $(patsubst kernels/%.cu,$(KERNELS)/%, \
    $(shell grep -l '^// faulty flags: ' kernels/rules/*.cu))
$(COMPILED_TWICE): %: %.o
$(COMPILED_TWICE:=.o): $(KERNELS)/%.o: kernels/%.cu kernels/common.h
	$(filter-out $(REPLACED_FLAGS),$(CUDA_PROGRAM)) -c -DFAULTY_PART $(FAULTY_FLAGS)

$(KERNELS)/%: kernels/%.cu kernels/common.h
	$(CUDA_PROGRAM)
$(KERNELS)/forms-shared: kernels/forms.cu kernels/common.h
	$(CUDA_PROGRAM) -cudart shared $(RUN_PATH)
$(KERNELS)/forms-per-thread: kernels/forms.cu kernels/common.h
	$(CUDA_PROGRAM) --default-stream per-thread
$(KERNELS)/driver_api: kernels/driver_api.cu kernels/common.h
	$(CUDA_PROGRAM) -L$(CUDA_LIBS)/stubs -lcuda
$(KERNELS)/bench $(KERNELS)/bench_calls: $(KERNELS)/%: kernels/%.cu kernels/pairs.h kernels/bench_tools.h \
    kernels/common.h
	$(CUDA_PROGRAM) -cudart shared -L$(CUDA_LIBS)/stubs -lcuda $(CUPTI) $(RUN_PATH)
$(KERNELS)/player: kernels/player.cu analysis/gpu/script.c analysis/base/spelling.c analysis/base/text.c
	$(CUDA_PROGRAM) $(filter %.c,$^) $(CUPTI) $(RUN_PATH)

.PHONY: gpu-programs run-demo run-bench
gpu-programs: $(RULE_PROGRAMS) $(addprefix $(KERNELS)/,app forms forms-shared forms-per-thread \
    driver_api bench bench_calls bench_helper player soak starved/heat_sources)

run-demo: all
	@if env/has-gpu.sh; then $(MAKE) -s $(KERNELS)/app $(RULE_PROGRAMS); \
	else $(MAKE) -s $(FAKE) $(TESTS)/host $(TESTS)/libtorch_cpu.so $(INSPECTED); fi
	@kernels/demo.sh $(BUILD)

.PHONY: bench-gpu
bench-gpu: all gpu-programs
	for name in bench bench_calls bench_helper; do \
	    WARPLINT_LOG=/dev/null LD_PRELOAD=$(abspath $(BUILD))/libwarplint.so $(KERNELS)/$$name || exit; done
	python3 tests/gpu/bench_programs.py --build $(BUILD)
	python3 tests/gpu/bench_frameworks.py --build $(BUILD)

# One after the other, even under make -j.
run-bench:
	@if env/has-gpu.sh; then $(MAKE) --no-print-directory bench-gpu; \
	else echo "skipped: the figures that need an NVIDIA GPU"; fi
	@$(MAKE) --no-print-directory bench-probes BENCH_FLAGS=
	@$(MAKE) --no-print-directory bench-host
