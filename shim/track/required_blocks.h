/*
 * Whether the kernels of some code set their own block. The driver runs such a kernel with that
 * block when it is launched with 1,1,1, as every cuTile kernel is, and none of its queries says so.
 */
#pragma once

#include "analysis/code/build.h"

static inline bool fits(uint64_t offset, uint64_t size, size_t available)
{
    return offset <= available && size <= available - offset;
}

/* `available` is SIZE_MAX where the driver vouches for the code. */
enum block_source blocks_of_cubin(const char *bytes, size_t available);
enum block_source blocks_of_fatbin(const char *bytes, size_t size, const struct build *build);
enum block_source blocks_of_ptx(const char *text, size_t length);
bool is_tile_bytecode(const char *bytes, size_t available);
