#include "tests/support/scripts.h"

/* For each case: how many of 4,000 sets of runs, which differ only by noise, show a difference. */
#define FALSE_ALARMS                                                              \
    "PYTHONPATH=$TREE/tests/gpu python3 -B - <<END\n"                             \
    "import json, random, intervals\n"                                            \
    "random.seed(0)\n"                                                            \
    "def alarms(figure, *sides):\n"                                               \
    "    def once():\n"                                                           \
    "        runs = ([random.gauss(0, s) for _ in range(n)] for n, s in sides)\n" \
    "        mean, error = figure(*runs)\n"                                       \
    "        return abs(mean) > error\n"                                          \
    "    return sum(once() for _ in range(4000))\n"                               \
    "print(json.dumps([alarms(intervals.mean_and_error, (4, 1)),\n"               \
    "                  alarms(intervals.mean_and_error, (11, 1)),\n"              \
    "                  alarms(intervals.difference, (3, 10), (16, 1))]))\n"       \
    "END"

Test(intervals, noise_lies_outside_a_benchmarks_interval_one_time_in_twenty)
{
    skip_without("Python", "python3 --version");
    json_t *alarms = script_json(FALSE_ALARMS);
    cr_assert_eq(json_array_size(alarms), 3);
    for (size_t i = 0; i < json_array_size(alarms); i++) {
        json_int_t count = json_integer_value(json_array_get(alarms, i));
        cr_assert(count > 160 && count < 240, "case %zu: %lld of 4,000", i, count);
    }
}
