#include <criterion/criterion.h>

#include "analysis/run/ranks/series.h"

Test(series, ranks_keep_the_work_before_the_same_collectives_from_the_whole_run)
{
    struct work_samples one = {0};
    struct work_samples other = {0};
    for (uint64_t number = 1; number <= 100000; number++) {
        work_samples_add(&one, number, number);
        work_samples_add(&other, number, 3 * number);
    }
    cr_assert_eq(one.count, other.count);
    cr_assert_geq(one.count, WORK_SAMPLES / 4);
    for (size_t i = 0; i < one.count; i++)
        cr_assert_eq(3 * one.blocks[i], other.blocks[i]);
    cr_assert(one.blocks[0] < 30000 && one.blocks[one.count - 1] > 70000);
}

Test(series, a_total_that_grows_in_the_second_half_shows_there)
{
    struct growing_total total = {0};
    uint64_t percents[TOTAL_COLUMNS];
    for (uint64_t second = 1; second <= 1000; second++)
        growing_total_note(&total, second * SECOND, between(500, second) * SECOND / 2);
    growing_total_shares(&total, percents);
    cr_assert_eq(percents[14], 0);
    cr_assert(percents[17] >= 49 && percents[17] <= 50 && percents[31] >= 49);
}
