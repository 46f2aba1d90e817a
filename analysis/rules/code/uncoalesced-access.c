#include <stdlib.h>

#include "analysis/rules/wasted_accesses.h"

struct sectors {
    double used;
    double written; /* the fewest that would hold all that is stored */
};

static struct sectors sectors_of(const struct program *program,
                                 const struct instruction_tally *tallies)
{
    struct sectors sum = {0};
    for (int i = 0; i < program->instructions.count; i++) {
        const struct access *access = &program->instructions.items[i].access;
        if (access->space != SPACE_GLOBAL)
            continue;
        sum.used += tallies[i].totals.used;
        sum.written += access->kind == ACCESS_LOAD ? 0 : tallies[i].totals.fewest;
    }
    return sum;
}

/* The warps are walked again with x and y swapped. That can just move the fault, or, in a kernel
 * that ignores y, give all lanes the same work. */
static bool swapping_cures(struct code_case *code)
{
    struct dim block = code->launch->block;
    struct trial trial = code->traffic->trial;
    trial.swapped = true;
    struct instruction_tally *swapped =
        block.y > 1 ? requests_tally(code->flow, (struct dim){block.y, block.x, block.z}, trial,
                                     NULL, &code->steps)
                    : NULL;
    if (!swapped)
        return false;
    struct sectors before = sectors_of(code->flow->program, code->traffic->tallies);
    struct sectors after = sectors_of(code->flow->program, swapped);
    free(swapped);
    return after.used * 1.5 <= before.used && after.written >= before.written * 0.75;
}

/* Of the global accesses with the row's stride, and of the coalesced ones of the other kind. */
struct company {
    struct request_totals alike;
    double opposite_requests;
    bool loads_alike, stores_alike;
};

static struct company company_of(const traffic_list *rows, const struct traffic_row *row)
{
    struct company company = {0};
    for (const struct traffic_row *other = rows->items; other < rows->items + rows->count;
         other++) {
        if (other->space != SPACE_GLOBAL)
            continue;
        if (other->stride == row->stride) {
            request_totals_add(&company.alike, &other->totals);
            *(other->kind == ACCESS_LOAD ? &company.loads_alike : &company.stores_alike) = true;
        } else if (other->kind != row->kind && other->stride == other->bytes) {
            company.opposite_requests += other->totals.requests;
        }
    }
    return company;
}

static const char *fix_for(const struct traffic_row *row, const struct company *company)
{
    enum {
        LARGEST_STRUCTURE = 64,
        TREE_LEVELS = 3,
    };
    bool threads_walk_on =
        company->alike.revisits * 3 >= company->alike.used - company->alike.fewest;
    if (row->kind == ACCESS_STORE && row->totals.repeats * 2 > row->totals.requests)
        return "each thread stores to the same place again and again: keep the value in a local "
               "variable, and store it once, after the loop";
    if (__builtin_popcountll(row->spacings) >= TREE_LEVELS)
        return "the threads spread out at each step, as in an interleaved reduction: pair element "
               "i with element i + stride, "
               "with a stride that halves, and do the steps in shared memory";
    if (row->stride == row->bytes)
        return "the block's rows are too short to fill a sector: make it wider in x";
    if (row->stride && abs(row->stride) <= LARGEST_STRUCTURE)
        return threads_walk_on
                   ? "if each thread takes several neighbouring elements, use a grid-stride loop; "
                     "if they are the fields of a structure, keep each in an array of its own"
                   : "let neighbouring threads take neighbouring elements; if those are "
                     "structures, keep this field in an array of its own";
    if (threads_walk_on && company->loads_alike && company->stores_alike)
        return "each thread works through a piece of its own: use a grid-stride loop, or a warp "
               "for each row, so that neighbouring threads take neighbouring elements; if each "
               "step needs the last, store the data transposed";
    if (threads_walk_on)
        return "each thread works through a row of its own: give each row a warp, whose lanes "
               "take neighbouring elements, or store the matrix transposed";
    if (company->opposite_requests * 2 >= row->totals.requests)
        return "go through a tile in shared memory, so that both the loads and the stores run "
               "along rows";
    return "let threadIdx.x index the last dimension, or store the data in the order in which "
           "the threads use it";
}

static void advise(struct code_case *code, const struct traffic_row *row, struct text *fix)
{
    struct company company = company_of(&code->traffic->rows, row);
    if (code_is_triton(code, row->place) && row_is_filled(row))
        text_add(fix, "the range is contiguous, but Triton moves it one element at a time: pad the "
                      "length in the mask, and any stride, "
                      "to a multiple of 16; or leave the mask out for whole blocks");
    else if (code_is_triton(code, row->place))
        text_add(fix, "let tl.arange run along the tensor's contiguous dimension, with a block of "
                      "two dimensions if need be; or keep the tensor contiguous in this one");
    else if (row->stride != row->bytes && swapping_cures(code))
        text_add(fix, "swap x and y in the kernel, and the sizes that the grid covers, so that "
                      "threadIdx.x runs "
                      "along a row");
    else
        text_add(fix, fix_for(row, &company));
}

static void check(struct code_case *code)
{
    find_wasted_accesses(code, SPACE_GLOBAL, advise);
}

const struct rule uncoalesced_access_rule = {
    .name = "uncoalesced-access",
    .checks = {CHECK(code, check)},
    .summary = "The threads of a warp load or store addresses that lie far apart.",
    .finds =
        "This rule finds a load or a store of global memory for which a warp touches many more "
        "32-byte sectors than its data would fill. warplint follows each warp through the kernel's "
        "PTX, with the block shape and the integer arguments that were launched. It is a warning "
        "if the line takes about twice the fewest sectors (three times, if the kernel was not "
        "timed), and the whole kernel takes 1.6 times.\n" CODE_RULE_FINDS,
    .why = "Memory is moved in whole sectors. If neighbouring threads are a row apart, each gets a "
           "sector of its own, and seven eighths of the bandwidth carry nothing that is wanted.",
    .fix = "Let neighbouring threads touch neighbouring elements. The finding names the way that "
           "fits the pattern: swap x and y, which warplint has then checked; a struct of arrays; a "
           "grid-stride loop; a reduction whose stride halves; a warp for each row; a local "
           "variable for a running sum; or, for a "
           "transposition, a tile in shared "
           "memory.",
    .quiet =
        "An address that depends on data is unknown, and gets no finding. Nor does a contiguous "
        "range of 32-bit elements that Triton loads one at a time. A line whose cost "
        "rests on a value that is not known, or that changes between launches, is a note; "
        "give `inspect` the value with `--arg`. " CODE_RULE_SKIPS,
    .example_glob = "brighten",
};
