// What the benchmarks need of the driver: its entry points with and without the shim, and CUPTI.
#pragma once

#include <array>
#include <cuda.h>
#include <cupti.h>
#include <dlfcn.h>
#include <string>

#include "kernels/common.h"

inline void *past_the_shim(const char *library, const char *name)
{
    void *real = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
    real = real ? real : dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.17");
    return reinterpret_cast<decltype(&dlsym)>(real)(dlopen(library, RTLD_NOW), name);
}

template <typename Function> std::array<Function, 2> entry_points(const char *name)
{
    return {reinterpret_cast<Function>(past_the_shim("libcuda.so.1", name)),
            reinterpret_cast<Function>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))};
}

// The driver's own, and then the shim's. The name is expanded first, for suffixes such as _v2.
#define QUOTED(name) #name
#define ENTRY(name) entry_points<decltype(&name)>(QUOTED(name))

inline std::string cubin_of(std::string ptx)
{
    CUlinkState link;
    void *cubin;
    size_t size;
    CHECK(cuLinkCreate(0, nullptr, nullptr, &link));
    CHECK(cuLinkAddData(link, CU_JIT_INPUT_PTX, ptx.data(), ptx.size() + 1, "", 0, 0, 0));
    CHECK(cuLinkComplete(link, &cubin, &size));
    std::string copy(static_cast<char *>(cubin), size);
    CHECK(cuLinkDestroy(link));
    return copy;
}

inline void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 1 << 20;
    *buffer = static_cast<uint8_t *>(std::malloc(*size));
    *most_records = 0;
}

inline void CUPTIAPI drop_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t)
{
    std::free(buffer);
}

inline void start_cupti(std::initializer_list<CUpti_ActivityKind> kinds)
{
    CHECK(cuptiActivityRegisterCallbacks(lend_buffer, drop_buffer));
    for (CUpti_ActivityKind kind : kinds)
        CHECK(cuptiActivityEnable(kind));
}
