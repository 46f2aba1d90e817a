#include "tests/support/launch_cases.h"

#define RULE_UNDER_TEST "sub-warp-block"

Test(sub_warp_block, warns)
{
    WARNS("1 thread a block leaves 31", .block = {1});
    WARNS("use 256 threads a block (occupancy 100%)", .block = {8});
    WARNS("use 128 threads", .block = {8}, .bound = 128);
    WARNS("several tiles", .block = {16}, .fixed_shared = 2180);
    WARNS("1.03x", .block = {31});
}

Test(sub_warp_block, is_a_note_or_stays_quiet)
{
    NOTES("little at this grid", .grid = {128}, .block = {16}, .fixed_shared = 2180);
    NOTES("scalar", .grid = {1}, .block = {1});
    QUIET(.block = {32});
    QUIET(0);
}
