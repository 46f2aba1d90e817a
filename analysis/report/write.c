#include "analysis/report/write.h"

#include "analysis/base/json.h"
#include "analysis/base/short_names.h"
#include "analysis/base/version.h"
#include "analysis/report/busy_rows.h"
#include "analysis/report/fields.h"
#include "analysis/report/rank_rows.h"
#include "analysis/report/stack_rows.h"
#include "analysis/rules/advice.h"
#include "analysis/run/call_names.h"
#include "analysis/run/kernels/estimates.h"
#include "analysis/run/kernels/graphs.h"
#include "analysis/run/kernels/step.h"
#include "analysis/run/stacks/evidence.h"

struct writer {
    struct text *out;
    void (*between_rows)(struct text *out);
    const struct process *process;   /* NULL outside a report */
    const struct stack_rows *stacks; /* likewise */
    bool for_log;
    const struct busy_rows *busy; /* NULL outside a report */
};

#define PUT_COUNT(out, name, value) json_put_count(out, name, (uint64_t)(value))
#define PUT_COUNT_OR_NULL(out, name, value) json_put_known(out, name, (int64_t)(value))
#define PUT_SMALL PUT_COUNT
#define PUT_SMALL_OR_NULL PUT_COUNT_OR_NULL
#define PUT_FORMAT_NUMBER PUT_COUNT
#define PUT_INTEGER json_put_int
#define PUT_REAL(out, name, value) json_put_decimal(out, name, value, 3)
#define PUT_FRACTION(out, name, value) json_put_decimal(out, name, value, 6)
#define PUT_SHARE put_share
#define PUT_STRING json_put_string
#define PUT_STRING_OR_NULL json_put_string
#define PUT_LIMITER json_put_string
#define PUT_STREAM_KIND json_put_string
#define PUT_SEVERITY json_put_string
#define PUT_BOOLEAN json_put_bool
#define PUT_DIM json_put_dim
#define PUT_CONNECTIONS put_connections
#define PUT_OBJECT(name, object, ...) \
    (json_open_object(w->out, name), write_##object(w, __VA_ARGS__), json_close_object(w->out))
#define PUT_ROWS(name, rows)       \
    json_open_array(w->out, name); \
    rows;                          \
    json_close_array(w->out)
#define ROW(...) PUT_OBJECT(NULL, __VA_ARGS__)
#define SPREAD(...) __VA_ARGS__

#define BEGIN(object, description, ...) \
    __attribute__((unused)) static void write_##object(const struct writer *w, __VA_ARGS__);
#define MEMBER(...)
#define END
#include "analysis/report/fields.def"
#undef BEGIN
#undef MEMBER
#undef END

static void put_share(struct text *out, const char *name, double share)
{
    if (share < 0)
        json_put_string(out, name, NULL);
    else
        json_put_decimal(out, name, share, 4);
}

static void put_connections(struct text *out, const char *name, uint32_t used)
{
    json_open_array(out, name);
    for (int connection = 0; connection < MAX_CONNECTIONS; connection++)
        if (used >> connection & 1)
            json_put_int(out, NULL, connection);
    json_close_array(out);
}

static void put_syncs(const struct writer *w, const struct run *run)
{
    json_open_object(w->out, "syncs");
    for (int kind = 0; kind < SYNC_KINDS; kind++)
        PUT_OBJECT(sync_kind_name(kind), sync, &run->syncs[kind]);
    json_close_object(w->out);
}

static void put_disabled(const struct writer *w, const struct rule_options *options)
{
    json_open_array(w->out, "disabled");
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (options->disabled[i])
            json_put_string(w->out, NULL, rules[i]->name);
    json_close_array(w->out);
}

static void put_findings(const struct writer *w, const struct findings *findings)
{
    for (const struct table_row *row = findings->rows; row; row = row->hh.next) {
        if (!row->suppression)
            ROW(finding, &row->finding, &row->finding.subject);
        if (w->between_rows)
            w->between_rows(w->out);
    }
}

static uint64_t suppressed_waits(const struct linter *linter)
{
    uint64_t count = 0;
    for (const struct table_row *row = linter->findings.rows; row; row = row->hh.next)
        count += row->suppression && check_of(row->finding.rule, AT_site) ? row->finding.count : 0;
    return count;
}

static void put_bins(const struct writer *w, const struct gpu_account *gpu)
{
    for (const struct bin *bin = gpu->bins; bin < gpu->bins + BINS; bin++)
        if (bin->busy_ns || bin_idle_ns(bin))
            ROW(bin, bin);
}

static void put_counts(const struct writer *w, const char *name, const uint64_t *counts,
                       size_t count)
{
    size_t zeros = 0;
    while (zeros < count && !counts[zeros])
        zeros++;
    if (zeros == count)
        return;
    json_open_array(w->out, name);
    for (size_t i = 0; i < count; i++)
        json_put_count(w->out, NULL, counts[i]);
    json_close_array(w->out);
}

static void put_period_lines(const struct writer *w, const struct period *period)
{
    enum {
        NAMED_PART = 50
    };
    for (const struct period_line *line = period->lines; line < period->lines + PERIOD_LINES;
         line++)
        if (line->frame && line->ns * NAMED_PART >= period_ns(period))
            ROW(period_line, line, &line->frame->key.function->is);
}

/* A span's report has none, since its edges lie within periods. */
static void put_periods(const struct writer *w, const struct run *run)
{
    const struct periods *periods = &run->watch.periods;
    for (size_t i = 0; i < periods->count && !run->account.from; i++)
        ROW(period, &periods->rows[i], run->profile.latest + 1);
}

static void put_visits(const struct writer *w, const struct run *run, size_t region)
{
    const struct visits *visits = &run->watch.visits;
    for (const struct visit *visit = visits->rows; visit < visits->rows + visits->count; visit++)
        if (visit->range == region && visit->last_at > run->account.from)
            ROW(visit, visit, account_first_at(&run->account));
}

static void put_stacks(const struct writer *w)
{
    const struct stack_times *times = &w->stacks->times;
    for (const struct stack_time *row = times->rows; row < times->rows + times->count; row++)
        if (row->stack)
            ROW(stack, row->stack, &row->stack->key.function->is, row->self_ns);
}

static void put_busy_stacks(const struct writer *w)
{
    FOR_EACH_STACK(row, &w->busy->frames)
    ROW(busy_stack, row->stack, &row->stack->key.function->is, NULL, row->self_ns);
    for (size_t i = 0; i < w->busy->leaves.sum_count; i++) {
        const struct busy_sum *leaf = &w->busy->leaves.sums[i];
        ROW(busy_stack, NULL, &(struct function_key){.kind = FRAME_MARK}, leaf->parts->use,
            (uint64_t)leaf->ns);
    }
}

static void put_leaf_name(const struct writer *w, const struct use *use)
{
    char buffer[4 * SHORT_NAME];
    struct text name = TEXT_IN(buffer);
    const struct grid_group *group = use->key.group;
    name_add_short(&name, group ? kernel_name(group->configuration->key.kernel) : name_of_use(use));
    json_put_string(w->out, "kernel", buffer);
}

static void put_operators(const struct writer *w, const struct run *run)
{
    const struct busy_parts *all = &w->busy->operators;
    double rest_ns = 0;
    for (size_t i = 0; i < all->sum_count; i++) {
        const struct use *use = all->sums[i].parts->use;
        if (i < MOST_OPERATOR_ROWS)
            ROW(operator_time, run, &all->sums[i], use,
                use->key.group ? use->key.group->configuration->key.kernel : NULL);
        else
            rest_ns += all->sums[i].ns;
    }
    if (rest_ns <= 0)
        return;
    json_open_object(w->out, NULL);
    json_put_string(w->out, "name", "(other)");
    json_put_count(w->out, "gpu_ns", (uint64_t)rest_ns);
    json_close_object(w->out);
}

static void put_phases(const struct writer *w)
{
    for (int phase = NO_PHASE + 1; phase < PHASE_COUNT; phase++)
        if (w->busy->phase_ns[phase] || w->stacks->phase_ns[phase])
            ROW(phase, phase, w->busy->phase_ns[phase], w->stacks->phase_ns[phase]);
}

static void put_exposed(const struct writer *w, const struct communication *all)
{
    uint64_t percents[TOTAL_COLUMNS];
    growing_total_shares(&all->waiting, percents);
    put_counts(w, "exposed_by_time", percents, TOTAL_COLUMNS);
}

/* A span has none, since they are counted over the whole run. */
static void put_collectives(const struct writer *w, const struct run *run)
{
    const struct communication *all = &run->communication;
    for (size_t i = 0; i < all->count && !run->account.from; i++)
        ROW(collective, all->rows[i], all->rows[i]->group->communicator);
}

static void put_examples(const struct writer *w, struct argument_record *record)
{
    struct launch_integers examples[EXAMPLES];
    int count = argument_record_copy(record, examples);
    for (int i = 0; i < count; i++)
        ROW(example, &examples[i]);
}

static void put_graphs(const struct writer *w, const struct run *run)
{
    enum {
        MOST_GRAPHS = 256
    };
    size_t count = 0;
    for (const struct graph *graph = run->graphs.table; graph; graph = graph->hh.next)
        if (graph->replays && count++ < MOST_GRAPHS)
            ROW(graph, graph);
}

static double kernel_share(const struct kernel *kernel, double total_ns)
{
    const struct estimate *estimate = &kernel->estimate;
    bool is_timed = estimate->samples || estimate->graph_ns > 0;
    return is_timed && total_ns > 0 ? (estimate->ns + estimate->graph_ns) / total_ns : -1;
}

static void put_kernels(const struct writer *w, const struct run *run)
{
    bool has_shares = shares_can_be_given(run->gaps[GAP_UNTIMED], run->launches);
    for (const struct kernel *kernel = run->kernels; kernel; kernel = kernel->next) {
        ROW(kernel, kernel, has_shares ? run->gpu_ns : 0);
        if (w->between_rows)
            w->between_rows(w->out);
    }
    if (run->gaps[GAP_UNANALYSED]) {
        json_open_object(w->out, NULL);
        json_put_string(w->out, "name", "(other)");
        json_put_count(w->out, "launches", run->gaps[GAP_UNANALYSED]);
        json_close_object(w->out);
    }
}

static const char *stream_kind(const struct stream *stream)
{
    if (!stream->id)
        return "other";
    if (stream->key.handle == LEGACY_STREAM)
        return "legacy";
    if (is_per_thread_stream(stream->key.handle))
        return "per-thread";
    if (!stream->creation_seen)
        return "unknown";
    return stream->non_blocking ? "non-blocking" : "blocking";
}

static void put_streams(const struct writer *w, const struct streams *streams)
{
    for (const struct stream *stream = streams->live; stream; stream = stream->hh.next)
        ROW(stream, stream, false);
    for (const struct stream *stream = streams->ended; stream; stream = stream->next_ended)
        ROW(stream, stream, true);
    if (streams->untracked || streams->seen > HASH_COUNT(streams->live) + streams->ended_count)
        ROW(stream, &streams->other, false);
}

// clang-format off
#define BEGIN(object, description, ...) static void write_##object(const struct writer *w, __VA_ARGS__) {
#define MEMBER(name, type, combination, flags, inner_name, inner, writing, description) \
    if (!((flags) & NOT_LOGGED) || !w->for_log) { writing; }
#define END }
// clang-format on
#include "analysis/report/fields.def"

void json_add_occupancy(struct text *out, struct occupancy occupancy, const struct way_out *way)
{
    const struct writer *w = &(struct writer){out};
    OCCUPANCY_FIELDS(occupancy, way);
}

void json_add_finding(struct text *out, const struct finding *finding)
{
    write_finding(&(struct writer){out}, finding, &finding->subject);
}

void json_add_launch(struct text *out, const struct launch_line *line)
{
    const struct configuration *configuration = line->configuration;
    json_put_string(out, "kernel", configuration ? kernel_name(configuration->key.kernel) : NULL);
    json_put_count(out, "stream", line->stream);
    json_put_known(out, "connection", line->connection);
    if (!configuration)
        return;
    json_put_dim(out, "grid", line->grid);
    json_put_dim(out, "block", configuration->key.config.block);
    json_add_occupancy(out, configuration->fit.occupancy, &(struct way_out){0});
    json_put_decimal(out, "waves", waves_of(&configuration->fit, dim_volume(line->grid)), 3);
}

/* `writer` lacks the tables, which are worked out here. */
static void write_whole(struct writer writer, const struct linter *linter,
                        const struct process *process)
{
    struct stack_rows stacks = stack_rows_of(&linter->run);
    struct busy_rows busy = busy_rows_of(&linter->run, !writer.for_log);
    writer.stacks = &stacks;
    writer.busy = &busy;
    write_report(&writer, linter, &linter->run, process);
    busy_rows_free(&busy);
    stack_times_free(&stacks.times);
}

void json_add_summary(struct text *out, const struct linter *linter)
{
    write_whole((struct writer){out, .for_log = true}, linter, &(struct process){0});
}

void json_write_report(struct text *out, const struct linter *linter, const struct process *process,
                       void (*between_rows)(struct text *out))
{
    json_open_object(out, NULL);
    write_whole((struct writer){out, between_rows, process}, linter, process);
    json_close_object(out);
    text_add(out, "\n");
}
