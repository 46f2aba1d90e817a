/* What PyTorch's launches look like to the rules about busy time. */
#pragma once

#include "tests/support/live.h"

#define ELEMENTWISE(functor) "_ZN2at6native29vectorized_elementwise_kernelILi4E" functor "EEviT0_"
#define GEMM "nvjet_tst_128x256_64x4_2x1_v_bz_coopA_TNT"
#define FROM_TORCH .library = "libtorch_cuda.so"
#define FROM_CUBLAS .library = "libcublasLt.so.13", .caller = "libtorch_cuda.so"

#define TORCH "/env/site-packages/torch/"
/* Stacks, from the outermost frame. */
#define IN_MODEL \
    "train.py:<module>:70 " TORCH "nn/modules/module.py:_call_impl:9 model.py:Net.forward:"
#define IN_BACKWARD_PASS "train.py:<module>:71 " TORCH "autograd/graph.py:_engine_run_backward:8"

#define BF16(m, n, k, batch, odd_stride)                                    \
    {                                                                       \
        (uint32_t)(m), n, (uint32_t)(k), batch, odd_stride, IN_BF16, 16, 16 \
    }

/* The host runs ahead, and waits for the GPU at the end of each step. */
#define IN_STEPS(count) for (int turn = 0; turn < (count); turn++, WAIT_OF(EVENT_DEVICE_SYNC))
