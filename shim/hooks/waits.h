/* Calls that make the host wait: synchronisations and copies. */
#pragma once

#include "shim/driver/call.h"

struct copy_end {
    CUmemorytype type;
    CUdeviceptr address;
};

struct transfer {
    size_t bytes;
    bool blocks;
    CUstream stream;
    bool is_pinned;
};

#define END(type, address) ((struct copy_end){CU_MEMORYTYPE_##type, (CUdeviceptr)(address)})
#define BLOCKING(bytes) ((struct transfer){bytes, true, NULL})
#define ASYNC(bytes, stream) ((struct transfer){bytes, false, stream})
#define PITCHED_END(copy, end)                                                                \
    ((struct copy_end){(copy)->end##MemoryType, (copy)->end##MemoryType == CU_MEMORYTYPE_HOST \
                                                    ? (CUdeviceptr)(copy)->end##Host          \
                                                    : (copy)->end##Device})
#define ON_PITCHED_COPY(copy, transfer) \
    ((copy) ? on_copy(call, PITCHED_END(copy, dst), PITCHED_END(copy, src), transfer) : (void)0)

void before_wait(struct call *call);
/* For a call that always waits for the GPU, which is at work while the place is being found. */
void before_sync(struct call *call);
/* It is timed only if it may block. */
void before_async_copy(struct call *call, struct copy_end to, struct copy_end from);
/* 0 if the call was not timed. */
uint64_t ticks_since(const struct call *call);
void on_stream_sync(const struct call *call, CUstream stream);
void on_event_sync(const struct call *call, CUevent event);
void on_device_sync(const struct call *call, CUcontext context);

void on_copy(const struct call *call, struct copy_end to, struct copy_end from,
             struct transfer transfer);
void on_copy_with_attributes(const struct call *call, CUdeviceptr to, CUdeviceptr from,
                             struct transfer transfer);
void on_fill(const struct call *call, struct transfer transfer);
