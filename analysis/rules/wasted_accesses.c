#include "analysis/rules/wasted_accesses.h"

#include <stdlib.h>

#include "analysis/base/json.h"

/* Against the fewest sectors or wavefronts. Rows that are not aligned stay under the first. */
#define NOTABLE_EXCESS 1.6
#define TIMED_EXCESS 1.9
#define UNTIMED_EXCESS 2.75
/* A kernel that wastes little in all is still worth a note if this much of its time is lost. */
#define NOTABLE_LOSS 0.2
/* Of all that the kernel wastes. */
#define NOTABLE_PART 0.1

struct waste {
    struct request_totals kernel; /* in the one space */
    double loss;
};

static double extra(const struct request_totals *totals)
{
    return totals->used - totals->fewest;
}

static bool is_wasteful(const struct traffic_row *row, enum space space)
{
    return row->space == space && excess_of(&row->worst) >= NOTABLE_EXCESS;
}

/* A line's part of the waste, or 0 if a more wasteful row speaks for that line. */
static double part_of_line(const traffic_list *rows, int at, const struct waste *waste)
{
    const struct traffic_row *row = &rows->items[at];
    double part = 0;
    for (int i = 0; i < rows->count; i++) {
        const struct traffic_row *other = &rows->items[i];
        if (!is_wasteful(other, row->space) || other->place.line != row->place.line ||
            other->place.file != row->place.file)
            continue;
        if (i < at)
            return 0;
        part += extra(&other->totals) / extra(&waste->kernel);
    }
    return part;
}

static enum severity severity_of(const struct code_case *code, const struct traffic_row *row,
                                 const struct waste *waste)
{
    bool is_grave =
        excess_of(&waste->kernel) >= NOTABLE_EXCESS &&
        excess_of(&row->worst) >= (code->launch->is_timed ? TIMED_EXCESS : UNTIMED_EXCESS);
    return is_grave && row->dependence == DEPENDS_ON_NOTHING ? SEVERITY_WARNING : SEVERITY_NOTE;
}

static void add_condition(const struct code_case *code, struct text *facts)
{
    if (!code->launch->other_arguments)
        text_addf(facts, ", if unknown arguments and sizes are %d (see --arg)", ASSUMED_ARGUMENT);
    else
        text_add(facts, ", but that rests on a value which varies or is not known");
}

static void describe(const struct code_case *code, const struct traffic_row *row,
                     struct wording *say)
{
    bool is_shared = row->space == SPACE_SHARED;
    const struct request_totals *totals = &row->worst;
    code_name_place(say, access_kind_name(row->kind));
    text_addf(&say->facts,
              is_shared ? " takes %s passes over the banks of shared memory, where %s would do"
                        : " touches %s sectors for each warp, where %s would do",
              word_decimal(totals->used / totals->requests, 0).s,
              word_decimal(totals->fewest / totals->requests, 0).s);
    if (row->dependence)
        add_condition(code, &say->facts);
    else if (row->stride && abs(row->stride) != row->bytes)
        text_addf(&say->facts, ": neighbouring threads are %d bytes apart", abs(row->stride));
    json_put_decimal(&say->finding->figures, "excess", excess_of(totals), 3);
}

/*
 * Triton gives each thread 16 neighbouring bytes, and moves them one element at a time if a mask
 * could end among them. The cache then makes up for most of that, unless the elements are narrow.
 */
static bool is_only_unvectorised(const struct code_case *code, const struct traffic_row *row)
{
    return row->space == SPACE_GLOBAL && row_is_filled(row) && row->bytes >= (int)sizeof(float) &&
           code_is_triton(code, row->place);
}

void find_wasted_accesses(struct code_case *code, enum space space,
                          void (*advise)(struct code_case *code, const struct traffic_row *row,
                                         struct text *fix))
{
    if (!code->traffic)
        return;
    const traffic_list *rows = &code->traffic->rows;
    struct waste waste = {traffic_in(rows, space)};
    waste.loss = workload_saving(code->traffic->workload, &waste.kernel.waste);
    if (excess_of(&waste.kernel) < NOTABLE_EXCESS && waste.loss < NOTABLE_LOSS)
        return;
    for (int i = 0; i < rows->count; i++) {
        const struct traffic_row *row = &rows->items[i];
        double part = is_wasteful(row, space) ? part_of_line(rows, i, &waste) : 0;
        if (part < NOTABLE_PART || is_only_unvectorised(code, row))
            continue;
        struct wording say = code_finding(code, row->place, severity_of(code, row, &waste));
        describe(code, row, &say);
        say.finding->loss = waste.loss * part;
        text_addf(&say.cost,
                  "the kernel's %s accesses cost %sx the least, and this line about %s%% of its "
                  "time (modelled)",
                  space_name(space), word_decimal(excess_of(&waste.kernel), 1).s,
                  word_decimal(say.finding->loss * 100, 0).s);
        advise(code, row, &say.fix);
    }
}
