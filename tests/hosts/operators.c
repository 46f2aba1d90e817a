/* A stand-in for libtorch_cpu: a few operators and an autograd thread, under PyTorch's own symbols.
 */
#include <pthread.h>
#include <sys/prctl.h>

#include "shim/driver/cuda_api.h"

#define OPERATOR(name, symbol)                    \
    void name(CUfunction kernel) __asm__(symbol); \
    __attribute__((noinline)) void name(CUfunction kernel)

static void launch(CUfunction kernel)
{
    cuLaunchKernel(kernel, 8448, 1, 1, 256, 1, 1, 0, NULL, NULL, NULL);
}

OPERATOR(addmm_again, "_ZN2at4_ops5addmm10redispatchEN3c1014DispatchKeySetE")
{
    launch(kernel);
}
OPERATOR(addmm, "_ZN2at4_ops5addmm4callERKNS_6TensorE")
{
    addmm_again(kernel);
}
OPERATOR(linear, "_ZN2at4_ops6linear4callERKNS_6TensorE")
{
    addmm(kernel);
}
OPERATOR(mul, "_ZN2at4_ops10mul_Tensor4callERKNS_6TensorE")
{
    launch(kernel);
}
OPERATOR(addmm_backward, "_ZN5torch8autograd9generated14AddmmBackward05applyEOSt6vectorE")
{
    mul(kernel);
}

struct task {
    CUcontext context;
    CUfunction kernel;
};

static void *run_task(void *data)
{
    const struct task *task = data;
    prctl(PR_SET_NAME, "pt_autograd_0");
    cuCtxSetCurrent(task->context);
    for (int i = 0; i < 4; i++)
        addmm_backward(task->kernel);
    return NULL;
}

void run_backward(CUfunction kernel)
{
    struct task task = {.kernel = kernel};
    pthread_t thread;
    if (!cuCtxGetCurrent(&task.context) && !pthread_create(&thread, NULL, run_task, &task))
        pthread_join(thread, NULL);
}
