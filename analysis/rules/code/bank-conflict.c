#include <stdlib.h>

#include "analysis/rules/wasted_accesses.h"

enum {
    /* Threads that are this close take small pieces, fields or every nth element, and not rows. */
    LARGEST_PIECE_BYTES = 32
};

static void advise(struct code_case *code, const struct traffic_row *row, struct text *fix)
{
    int padding = row->bytes < (int)sizeof(float) ? (int)sizeof(float) : row->bytes;
    if (code_is_triton(code, row->place))
        text_add(fix, "Triton lays out shared memory itself: try other block sizes or num_warps, "
                      "and measure");
    else if (row->stride && abs(row->stride) <= LARGEST_PIECE_BYTES)
        text_add(fix, "give neighbouring threads neighbouring words: interleave their pieces, keep "
                      "each field in an array "
                      "of its own, or in a reduction add s[tid + stride] to s[tid]");
    else
        text_addf(fix,
                  "pad each row of the shared array by %d bytes, as in `float tile[32][32 + %d]`, "
                  "or swizzle the column with the row",
                  padding, padding / (int)sizeof(float));
}

static void check(struct code_case *code)
{
    find_wasted_accesses(code, SPACE_SHARED, advise);
}

const struct rule bank_conflict_rule = {
    .name = "bank-conflict",
    .checks = {CHECK(code, check)},
    .summary = "The threads of a warp want different words from the same bank of shared memory.",
    .finds =
        "This rule finds a load or a store of shared memory that a warp has to make in several "
        "passes. warplint works out each thread's address from the kernel's PTX, with the block "
        "shape and the integer arguments that were launched, so it understands broadcasts, wide "
        "accesses, padding and swizzles. It is a warning if the line takes about twice the fewest "
        "passes (three times, if the kernel was not timed), and the whole kernel takes 1.6 "
        "times.\n" CODE_RULE_FINDS,
    .why = "Shared memory has 32 banks, and each gives one word in a pass. A column of a 32 by 32 "
           "tile of floats lies in one bank, so a warp reads it in 32 passes.",
    .fix = "Pad each row by one element, so that a column crosses all the banks. If there is no "
           "room for that, swizzle: keep column `x` of row `y` at `x ^ y`.",
    .quiet = "An address that depends on data is unknown, and gets no finding. A line whose cost "
             "rests on a value that is not known, or that changes between launches, is a "
             "note. " CODE_RULE_SKIPS,
    .example_glob = "transpose*",
};
