#include "tests/support/launch_cases.h"

#define RULE_UNDER_TEST "small-grid"

Test(small_grid, warns)
{
    WARNS("131 of 132 SMs", .grid = {1}, .block = {32});
    WARNS("1056 of them (270336 threads) fill the GPU", .grid = {66});
    WARNS("264 of them (67584 threads)", .grid = {66}, .registers = 128);
    WARNS("2112 programs fill", .grid = {8}, .block = {128}, .is_triton = true);
    WARNS("20 of 132 SMs", .shared = 200000, .cluster = 8, .clusters_resident = 14);
}

Test(small_grid, warns_of_a_grid_that_reaches_little_of_the_occupancy)
{
    WARNS("132 blocks of 256 threads reach an occupancy of 13%, where the kernel allows 100%",
          .grid = {132});
    WARNS("1056 of them", .grid = {133});
    WARNS("occupancy of 25%", .grid = {264});
    QUIET(.grid = {265});
    QUIET(.grid = {132}, .shared = 200000);
}

Test(small_grid, is_a_note_or_stays_quiet)
{
    NOTES("32 of 132", .grid = {100});
    QUIET(.grid = {1}, .block = {1});
    QUIET(.grid = {128}, .block = {1024});
    QUIET(.shared = 200000, .cluster = 2, .clusters_resident = 66);
    QUIET(0);
}
