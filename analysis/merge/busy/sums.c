#include "analysis/merge/busy/sums.h"

#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

const char *line_of_operator(const json_t *row)
{
    return base_name(member_string(json_object_get(row, NAME(site)), NAME(place)));
}

static int longest_first(const json_t *a, const json_t *b)
{
    return ORDER(member_count(b, NAME(gpu_ns)), member_count(a, NAME(gpu_ns)));
}

/* Nothing if the row has no such property. */
static void add_name(struct text *name, const json_t *row, enum busy_view view)
{
    const char *place = member_string(json_object_get(row, NAME(site)), NAME(place));
    if (view == BY_OPERATOR_AND_LINE && *place)
        text_addf(name, "%s at %s", member_string(row, NAME(name)), line_of_operator(row));
    else if (view == BY_LINE)
        text_add(name, place);
    else if (view != BY_OPERATOR_AND_LINE)
        text_add(name, member_string(row, view == BY_MODULE ? NAME(module) : NAME(name)));
}

/* Rows that differ only in what the view does not show, such as the phase, are not others. */
static void add_row(json_t *sum, json_t *row, enum busy_view view, const char *member)
{
    const json_t *chief = json_object_get(sum, "chief");
    const char *other =
        view == BY_OPERATOR ? line_of_operator(row) : member_string(row, NAME(name));
    if (!chief || member_count(row, member) > member_count(chief, member))
        json_object_set(sum, "chief", row);
    json_object_set_new_nocheck(json_object_get(sum, "seen"), other, json_true());
    set_int(sum, "others", (int64_t)json_object_size(json_object_get(sum, "seen")) - 1);
    add_count(sum, NAME(gpu_ns), member_count(row, member));
    add_count(sum, NAME(launches), member_count(row, NAME(launches)));
}

json_t *busy_sums(const json_t *report, enum busy_view view, const char *member)
{
    json_t *named = json_object();
    json_t *sums = json_array();
    struct text name = {0};
    uint64_t all_ns = 0;
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(operators)), i, row) {
        all_ns += member_count(row, member);
        name.length = 0;
        add_name(&name, row, view);
        if (!name.length || !member_count(row, member))
            continue;
        if (!json_object_get(named, name.data)) {
            json_object_set_new(named, name.data,
                                json_pack("{ss s{}}", NAME(name), name.data, "seen"));
            json_array_append(sums, json_object_get(named, name.data));
        }
        add_row(json_object_get(named, name.data), row, view, member);
    }
    json_array_foreach (sums, i, row) {
        json_object_del(row, "seen");
        json_object_set_new(row, "share",
                            json_real(share_of(member_count(row, NAME(gpu_ns)), all_ns)));
    }
    array_sort(sums, longest_first);
    text_free(&name);
    json_decref(named);
    return sums;
}

json_t *products_by_time(const json_t *report)
{
    json_t *rows = json_array();
    json_array_extend(rows, json_object_get(report, NAME(products)));
    array_sort(rows, longest_first);
    return rows;
}

/* `scale` takes the run's time to a step's. */
static void add_part(json_t *parts, const struct time_name *name, uint64_t ns, uint64_t busy_ns,
                     double scale)
{
    json_t *part = json_pack("{ss ss}", NAME(name), name->name, "words", name->words);
    add_count(part, NAME(ns), scaled(ns, scale));
    add_count(part, NAME(busy_ns), scaled(shorter(busy_ns, ns), scale));
    if (ns)
        json_array_append(parts, part);
    json_decref(part);
}

static void add_communication(json_t *parts, uint64_t ns, double scale)
{
    add_part(parts, busy_kind_name(BUSY_COMMUNICATION), ns, ns, scale);
}

static const json_t *row_of_phase(const json_t *time, int phase)
{
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(time, NAME(phases)), i, row)
        if (strcmp(member_string(row, NAME(name)), phase_name(phase)->name) == 0)
            return row;
    return NULL;
}

static void add_phases(json_t *parts, const json_t *time, struct totals left, double scale)
{
    uint64_t left_ns = between(left.busy[BUSY_COMMUNICATION], steady_ns(&left));
    left.busy_ns = computing_ns(&left);
    for (int phase = NO_PHASE + 1; phase < PHASE_COUNT; phase++) {
        uint64_t ns = shorter(member_count(row_of_phase(time, phase), NAME(ns)), left_ns);
        uint64_t busy_ns = member_count(row_of_phase(time, phase), NAME(busy_ns));
        add_part(parts, phase_name(phase), ns, busy_ns, scale);
        left_ns -= ns;
        left.busy_ns = between(busy_ns, left.busy_ns);
    }
    add_communication(parts, left.busy[BUSY_COMMUNICATION], scale);
    add_part(parts, phase_name(NO_PHASE), left_ns, left.busy_ns, scale);
}

json_t *parts_of_step(const json_t *time)
{
    struct totals totals = totals_in(time);
    json_t *parts = json_array();
    uint64_t between_steps_ns = steady_ns(&totals) - stepping_ns(&totals, step_in(time));
    totals.idle[IDLE_ASLEEP] -= between_steps_ns;
    totals.wall_ns -= between_steps_ns;
    double scale = step_in(time).ns && steady_ns(&totals)
                       ? (double)step_in(time).ns / (double)steady_ns(&totals)
                       : 1;
    if (member_count(row_of_phase(time, PHASE_FORWARD), NAME(busy_ns))) {
        add_phases(parts, time, totals, scale);
        return parts;
    }
    /* The steps may be less busy than the whole run, and the parts must agree with the headline. */
    struct step step = step_in(time);
    uint64_t busy_ns = step.ns ? step.busy_ns : totals.busy_ns;
    uint64_t idle_ns = between(totals.busy_ns, steady_ns(&totals));
    scale = step.ns && idle_ns ? (double)between(busy_ns, step.ns) / (double)idle_ns : scale;
    uint64_t own_ns = step.ns ? computing_ns_in_step(&totals, step) : computing_ns(&totals);
    add_part(parts, &(struct time_name){"busy", own_ns < busy_ns ? "computing" : "busy"}, own_ns,
             own_ns, 1);
    add_communication(parts, busy_ns - own_ns, 1);
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        if (cause != IDLE_START_UP)
            add_part(parts, idle_cause_name(cause), totals.idle[cause], 0, scale);
    return parts;
}
