/*
 * Memory that belongs to no context: that of stream-ordered pools, and that of cuMemCreate. Neither
 * makes the host wait, and either may lie on the host.
 */
#pragma once

#include "analysis/rules/rule.h"
#include "shim/driver/call.h"

/* For any allocation, in place of before_wait. */
void before_allocation(struct call *call, size_t bytes, enum memory_home home);
void before_physical(struct call *call, size_t bytes, const CUmemAllocationProp *how);
void on_physical(const struct call *call, const CUmemGenericAllocationHandle *handle);
/* `pool` is NULL for the current one of the stream's GPU. */
void on_pooled(const struct call *call, const CUdeviceptr *memory, CUmemoryPool pool,
               CUstream stream);
/* It comes before the call, because after it another thread may be given the same handle. */
void before_free(const struct call *call, enum resource resource, uintptr_t handle);
void on_retained(const struct call *call, const CUmemGenericAllocationHandle *handle);
void on_mapping(const struct call *call, enum memory_change change, CUdeviceptr address,
                size_t bytes, CUmemGenericAllocationHandle handle);
/* What an allocation that has failed asked for, and what the driver says is left. */
struct shortage shortage_of(const struct call *call, unsigned context);
