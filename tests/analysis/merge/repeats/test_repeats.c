/* A file that is named twice makes the merge start again, and then it parses every row. */
#include "tests/support/scripts.h"

#define RANKS(changes)                                                                   \
    "PYTHONPATH=$TREE/tests/analysis/merge python3 -B -c 'import bench_merge, pathlib\n" \
    "bench_merge.write_ranks(pathlib.Path(\".\"), 160, {})'\n"                           \
    "change() { sed -i -E \"$2\" 0/warplint-$1.json; }\n" changes "\n"
#define BOTH_WAYS                              \
    "warplint report --format json 0 >quick\n" \
    "warplint report --format json 0 0/warplint-0.json | cmp quick -\n"

Test(repeats, the_result_is_that_of_parsing_every_row)
{
    only_in_full_suite();
    assert_status(script(RANKS("") BOTH_WAYS), 0);
}

Test(repeats, so_it_is_where_some_ranks_differ)
{
    struct outcome o = script(RANKS(
        "change 7 's/\"note\"/\"warning\"/g'; change 70 's/\"note\"/\"warning\"/g'\n"
        "change 8 's/\"sm\":90/\"sm\":80/'\n"
        "change 9 's/\"rule\":\"small-grid\"/\"rule\":\"low-occupancy\"/g'\n"
        "change 11 's/\"gpu_ns\":[0-9]+/\"gpu_ns\":null/9'\n"
        "change 12 's/\"idle_ns\":/\"idle_ns\": /g; s/ us a launch/.25 ms a launch/g'\n"
        "change 13 's/\"registers\":38/\"registers\":39/g; s/\"owner\":\"cuDNN\"/\"owner\":null/g'")
                                  BOTH_WAYS);
    assert_status(o, 0);
}

Test(repeats, a_bad_number_in_a_repeated_row_is_refused_with_its_place)
{
    only_in_full_suite();
    struct outcome o = script(
        RANKS("change 90 's/(\"launches\":)([0-9]+,\"gpu_ns\")/\\1-\\2/5'\n"
              "change 91 's/(\"launches\":)([0-9]+,\"gpu_ns\")/\\10\\2/5'") "warplint report 0");
    assert_status(o, 2);
    assert_has(o.err, "warplint-90.json: not a valid report: operators[4].launches is not");
    assert_has(o.err, "warplint-91.json: not valid JSON");
}
