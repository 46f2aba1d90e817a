// A program with no runtime: two contexts, and modules and libraries that come and go.
#include <cuda.h>
#include <string>

#include "kernels/common.h"

static std::string ptx_adding(int amount)
{
    std::string number = std::to_string(amount);
    return ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry add_" + number +
           "(.param .u64 total) {\n.reg .u64 %p;\nld.param.u64 %p, [total];\n"
           "red.global.add.u32 [%p], " +
           number + ";\nret;\n}\n";
}

static void launch(CUfunction function, CUdeviceptr total, CUstream stream)
{
    void *arguments[] = {&total};
    for (int i = 0; i < 10; i++)
        CHECK(cuLaunchKernel(function, 264, 1, 1, 128, 1, 1, 0, stream, arguments, nullptr));
    CHECK(cuStreamSynchronize(stream));
}

static void load_and_launch(int amount, CUdeviceptr total, CUstream stream)
{
    std::string name = "add_" + std::to_string(amount), ptx = ptx_adding(amount);
    if (amount % 2) {
        CUmodule module;
        CUfunction function;
        CHECK(cuModuleLoadData(&module, ptx.c_str()));
        CHECK(cuModuleGetFunction(&function, module, name.c_str()));
        launch(function, total, stream);
        CHECK(cuModuleUnload(module));
    } else {
        CUlibrary library;
        CUkernel kernel;
        CHECK(cuLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
        CHECK(cuLibraryGetKernel(&kernel, library, name.c_str()));
        launch(reinterpret_cast<CUfunction>(kernel), total, stream);
        CHECK(cuLibraryUnload(library));
    }
}

static void use_context(int first)
{
    CUdeviceptr total;
    CUstream stream;
    unsigned sum = 0;
    CHECK(cuMemAlloc(&total, sizeof(sum)));
    CHECK(cuMemcpyHtoD(total, &sum, sizeof(sum)));
    CHECK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    for (int amount = first; amount < first + 6; amount++)
        load_and_launch(amount, total, amount % 3 ? stream : nullptr);
    CHECK(cuMemcpyDtoH(&sum, total, sizeof(sum)));
    std::printf("result %u\n", sum);
}

int main()
{
    CUcontext context;
    CHECK(cuInit(0));
    for (int first : {1, 11}) {
#if CUDA_VERSION >= 13000
        CHECK(cuCtxCreate(&context, nullptr, 0, 0));
#else
        CHECK(cuCtxCreate(&context, 0, 0));
#endif
        use_context(first);
        CHECK(cuCtxDestroy(context));
    }
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    use_context(21);
    CHECK(cuDevicePrimaryCtxRelease(0));
}
