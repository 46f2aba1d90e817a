#include "analysis/base/hash.h"
#include "tests/support/harness.h"

/* The two ends of a copy would push each other out of the cache at every call. */
Test(hash, neighbouring_buffers_never_share_a_place)
{
    for (uint64_t size = 4; size <= UINT64_C(1) << 30; size *= 2)
        for (uint64_t i = 0, at = UINT64_C(0x7f2a00000000); i < 1000; i++, at += size) {
            cr_assert_lt(hash_place(at, 64), 64);
            cr_assert_neq(hash_place(at, 64), hash_place(at + size, 64), "%zu bytes", size);
        }
}
