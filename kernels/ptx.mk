# The programs for the rules about a kernel's code and how it was built.

$(KERNELS)/rules/divergent-branch: kernels/rules/divergent-branch.cu kernels/common.h
	$(CUDA_PROGRAM) -lineinfo

# A build flag holds for a whole file, so each of these has a second, faulty compilation linked in.
$(KERNELS)/rules/debug-build.o: kernels/rules/debug-build.cu kernels/common.h
	$(CUDA_PROGRAM) -c -DFAULTY_PART -G
$(KERNELS)/rules/ptx-jit.o: override NVCC_ARCH = compute_75
$(KERNELS)/rules/ptx-jit.o: kernels/rules/ptx-jit.cu kernels/common.h
	$(CUDA_PROGRAM) -c -DFAULTY_PART
$(KERNELS)/rules/debug-build $(KERNELS)/rules/ptx-jit: $(KERNELS)/%: kernels/%.cu $(KERNELS)/%.o
	$(CUDA_PROGRAM) $@.o

$(KERNELS)/branches: kernels/branches.cu $(wildcard kernels/branches*.h) kernels/common.h
	$(CUDA_PROGRAM) -lineinfo

gpu-programs: $(KERNELS)/branches

# What the demo inspects when there is no GPU.
INSPECTED := $(addprefix $(KERNELS)/rules/,divergent-branch debug-build ptx-jit)
