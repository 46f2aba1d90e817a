#include "analysis/code/memory/traffic.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/code/memory/cost.h"

/* Two trials agree on a cost if neither is more than this many times the other. */
#define AGREEMENT 1.25

static enum dependence dependence_of(const struct instruction_tally *assumed,
                                     const struct instruction_tally *other)
{
    if (assumed->on_data)
        return DEPENDS_ON_DATA;
    double a = assumed->totals.used * other->totals.fewest;
    double b = other->totals.used * assumed->totals.fewest;
    return a > b * AGREEMENT || b > a * AGREEMENT ? DEPENDS_ON_ARGUMENTS : DEPENDS_ON_NOTHING;
}

static struct traffic_row row_of(const struct program *program, int at,
                                 const struct instruction_tally *assumed,
                                 const struct instruction_tally *other)
{
    const struct instruction *instruction = &program->instructions.items[at];
    struct traffic_row row = {instruction->access.space, instruction->access.kind,
                              dependence_of(assumed, other),
                              module_path(program->module, instruction->place.file),
                              .totals.requests = assumed->totals.requests};
    row.place = row.file.length ? instruction->place : (struct source_line){0};
    if (row.dependence == DEPENDS_ON_DATA)
        return row;
    row.totals = row.worst = assumed->totals;
    row.spacings = assumed->spacings;
    row.bytes = assumed->bytes;
    row.stride = assumed->stride;
    if (row.stride > row.bytes && row.stride <= SECTOR_BYTES)
        row.used_bytes =
            (uint32_t)(((UINT64_C(1) << row.bytes) - 1) << assumed->address % (uint64_t)row.stride);
    return row;
}

static int order_of(double a, double b)
{
    return (a > b) - (a < b);
}

static int by_key(const struct traffic_row *a, const struct traffic_row *b)
{
    int order = order_of((double)a->file.length, (double)b->file.length);
    order = order ? order : memcmp(a->file.at, b->file.at, a->file.length);
    order = order ? order : order_of(a->place.line, b->place.line);
    order = order ? order : order_of(a->space, b->space);
    order = order ? order : order_of(a->kind, b->kind);
    return order ? order : order_of(a->dependence, b->dependence);
}

static int by_waste(const struct traffic_row *a, const struct traffic_row *b)
{
    return order_of(b->totals.used - b->totals.fewest, a->totals.used - a->totals.fewest);
}

static int by_key_and_waste(const void *a, const void *b)
{
    return by_key(a, b) ? by_key(a, b) : by_waste(a, b);
}

static int by_waste_and_key(const void *a, const void *b)
{
    return by_waste(a, b) ? by_waste(a, b) : by_key(a, b);
}

/* A joined row keeps the stride of its most wasteful instruction. */
static void join_rows(traffic_list *rows)
{
    if (!rows->count)
        return;
    qsort(rows->items, (size_t)rows->count, sizeof(*rows->items), by_key_and_waste);
    struct traffic_row *last = rows->items;
    for (const struct traffic_row *row = last + 1; row < rows->items + rows->count; row++) {
        if (by_key(last, row)) {
            *++last = *row;
            continue;
        }
        request_totals_add(&last->totals, &row->totals);
        last->spacings |= row->spacings;
        last->used_bytes |= row->stride == last->stride ? row->used_bytes : 0;
    }
    rows->count = (int)(last - rows->items) + 1;
    qsort(rows->items, (size_t)rows->count, sizeof(*rows->items), by_waste_and_key);
}

/* How many warps of the grid an SM has at once. */
static double warps_at_once(struct dim block, struct dim grid)
{
    enum {
        MOST_WARPS = 48
    };
    double blocks = grid.x ? ceil((double)dim_volume(grid) / TYPICAL_SMS) : MOST_WARPS;
    return fmin(MOST_WARPS, blocks * warps_in((int)dim_volume(block)));
}

/* With few warps, the time is mostly that which each waits. A pass too many adds to that too. */
static void add_waiting(struct traffic *traffic, double warps)
{
    struct workload *whole = &traffic->workload;
    double instructions = whole->cycles[WORK_ISSUE] / CYCLES_AN_INSTRUCTION;
    whole->cycles[WORK_WAITING] =
        (instructions * CYCLES_A_RESULT + whole->cycles[WORK_CACHE]) / warps;
    for (int i = 0; i < traffic->rows.count; i++) {
        struct workload *waste = &traffic->rows.items[i].totals.waste;
        waste->cycles[WORK_WAITING] = waste->cycles[WORK_CACHE] / warps;
    }
}

static void add_up(struct traffic *traffic, const struct flow *flow,
                   const struct instruction_tally *other)
{
    for (int at = 0; at < flow->program->instructions.count; at++) {
        const struct instruction_tally *tally = &traffic->tallies[at];
        workload_add(&traffic->workload, &tally->totals.work, 1);
        if (tally->totals.requests > 0)
            APPEND(traffic->rows, row_of(flow->program, at, tally, &other[at]));
    }
    join_rows(&traffic->rows);
    for (int at = 0; at < flow->count; at++)
        traffic->workload.cycles[WORK_ISSUE] +=
            traffic->runs[at].all * flow->blocks[at].cost * CYCLES_AN_INSTRUCTION;
}

/* The second trial shows what rests on the assumption, or on arguments that change. */
bool traffic_model(struct traffic *traffic, const struct flow *flow, struct dim block,
                   const struct known_arguments *arguments, const struct known_arguments *other,
                   int64_t *steps)
{
    *traffic = (struct traffic){{.guess = ASSUMED_ARGUMENT, .arguments = arguments},
                                .runs = ZEROED(struct block_runs, flow->count)};
    traffic->tallies = requests_tally(flow, block, traffic->trial, traffic->runs, steps);
    struct instruction_tally *second =
        requests_tally(flow, block, (struct trial){.guess = 1, .arguments = other}, NULL, steps);
    bool finished = traffic->tallies && second;
    if (finished) {
        add_up(traffic, flow, second);
        add_waiting(traffic, warps_at_once(block, arguments->grid));
    }
    free(second);
    return finished;
}

struct request_totals traffic_in(const traffic_list *rows, enum space space)
{
    struct request_totals sum = {0};
    for (int i = 0; i < rows->count; i++)
        if (rows->items[i].space == space && rows->items[i].dependence != DEPENDS_ON_DATA)
            request_totals_add(&sum, &rows->items[i].totals);
    return sum;
}

void traffic_free(struct traffic *traffic)
{
    free(traffic->tallies);
    free(traffic->runs);
    free(traffic->rows.items);
}
