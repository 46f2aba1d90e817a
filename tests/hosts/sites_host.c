/*
 * A library for tests of call sites, which Python loads too. Its waits go through one helper, as a
 * static runtime's do, so only unwinding can tell its callers apart.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "shim/driver/cuda_api.h"
#include "tests/fake/control.h"

static CUfunction function;

void start(void)
{
    CUcontext context;
    CUmodule module;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&module, &(struct fake_image){"work", 32, 0, 0, 1024, 0});
    cuModuleGetFunction(&function, module, "work");
}

void launch(unsigned block)
{
    cuLaunchKernel(function, 8448, 1, 1, block, 1, 1, 0, NULL, NULL, NULL);
}

__attribute__((noinline)) void item(void)
{
    CUdeviceptr device;
    int value;
    cuMemAlloc_v2(&device, sizeof(value));
    launch(256);
    cuMemcpy((CUdeviceptr)&value, device, sizeof(value));
}

static void *run_as_autograd(void *unused)
{
    prctl(PR_SET_NAME, "pt_autograd_0");
    start();
    item();
    return unused;
}

/* As PyTorch's engine does, it has another thread do the work. */
void backward(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_as_autograd, NULL) == 0)
        pthread_join(thread, NULL);
}

int two_lines(void)
{
    start();
    for (volatile int i = 0; i < 50; i++) {
        item();
        item();
    }
    return 0;
}

/* What NVTX's headers do on a program's first range. */
static int (*handlers[16])(const char *);

static int get_table(int module, void ****table, unsigned *last)
{
    static void **slots[16];
    for (int i = 0; i < 16; i++)
        slots[i] = (void **)&handlers[i];
    *table = slots;
    *last = 15;
    return module == 1;
}

static const void *get_exports(unsigned id)
{
    static const struct {
        size_t size;
        void *get_table;
    } callbacks = {sizeof(callbacks), get_table};
    return id == 1 ? &callbacks : NULL;
}

int in_ranges(void)
{
    enum {
        PUSH = 9,
        POP = 11
    };
    void *tool = dlopen(getenv("NVTX_INJECTION64_PATH"), RTLD_NOW);
    ((int (*)(void *))dlsym(tool, "InitializeInjectionNvtx2"))(get_exports);
    start();
    handlers[PUSH]("outer");
    handlers[PUSH]("inner");
    int depth = handlers[POP](NULL);
    launch(8);
    return depth;
}
