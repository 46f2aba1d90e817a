# Stand-ins for cuBLAS, which need its headers, and for PyTorch's library.

$(TESTS)/libtorch_cpu.so: tests/hosts/operators.c $(FAKE)
	$(LIBRARY) -fno-optimize-sibling-calls

# One file has the functions of both libraries, each under its own version.
$(TESTS)/libcublas.so.1%: tests/hosts/blas.c $(FAKE)
	echo 'libcublasLt.so.1$* { global: cublasLt*; }; libcublas.so.1$* { global: cublas[A-KM-Z]*; };' > $@.map
	$(LIBRARY) -DAS_LIBRARY -Wl,--version-script=$@.map
$(TESTS)/blas-host-1%: tests/hosts/blas.c $(TESTS)/libcublas.so.1% $(FAKE)
	$(PROGRAM) $(word 2,$^)

.PRECIOUS: $(TESTS)/libcublas.so.1%
test-programs: $(TESTS)/libtorch_cpu.so \
    $(if $(wildcard $(CUDA_HOME)/include/cublasLt.h),$(TESTS)/blas-host-11 $(TESTS)/blas-host-12 $(TESTS)/blas-host-13)
$(TESTS)/suite: $(call objects,shim/hooks/shapes.c)

$(TESTS)/real-cublasLt.so: | $(TESTS)
	ln -sf $(abspath $(CUDA_LIBS))/libcublasLt.so $@
test-programs: $(TESTS)/real-cublasLt.so
