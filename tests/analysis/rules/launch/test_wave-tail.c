#include "tests/support/launch_cases.h"

#define RULE_UNDER_TEST "wave-tail"

Test(wave_tail, warns)
{
    WARNS("waves of 132, and the last has 8", .grid = {140}, .shared = 200000);
}

Test(wave_tail, is_a_note_or_stays_quiet)
{
    NOTES("modelled", .grid = {1060});
    NOTES("rounds over the SMs", .grid = {140}, .block = {1024});
    QUIET(.grid = {264}, .shared = 200000);
    QUIET(.grid = {1321}, .shared = 200000);
    QUIET(0);
}
