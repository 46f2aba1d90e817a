#include "analysis/core/estimates.h"
#include "analysis/report/json.h"
#include "analysis/report/names.h"
#include "analysis/report/report.h"

const struct gap_info *gap_info(enum gap gap)
{
#define GAP_INFO(id, name, words) {name, words},
    static const struct gap_info gaps[GAP_COUNT] = {GAPS(GAP_INFO)};
    return &gaps[gap];
}

void json_add_occupancy(struct text *out, struct occupancy occupancy, const struct way_out *way)
{
    json_put_known(out, "blocks_per_sm", occupancy.blocks_per_sm);
    json_put_int(out, "warps_per_sm", occupancy.warps_per_sm);
    json_put_decimal(out, "occupancy", occupancy_fraction(occupancy), 6);
    json_put_string(out, "limiter", limiter_name(occupancy.limiter));
    if (way && way->best_block) {
        json_open_object(out, "best_block");
        json_put_int(out, "threads", way->best_block);
        json_put_decimal(out, "occupancy", occupancy_fraction(way->at_best_block), 6);
        json_close_object(out);
    }
    if (way && way->at_next_step.blocks_per_sm) {
        json_open_object(out, "next_step");
        json_put_known(out, "registers", way->registers);
        json_put_known(out, "shared_bytes", way->shared_bytes);
        json_put_decimal(out, "occupancy", occupancy_fraction(way->at_next_step), 6);
        json_close_object(out);
    }
}

static void add_site(struct text *out, const struct site *site)
{
    if (!site)
        return;
    const struct place *place = &site->place;
    json_open_object(out, "site");
    json_put_string(out, "call", place->call);
    json_put_string(out, "library", place->frames[0].library);
    json_open_array(out, "frames");
    for (int i = 0; i < place->frame_count; i++) {
        json_open_object(out, NULL);
        json_put_string(out, "library", place->frames[i].library);
        json_put_count(out, "offset", place->frames[i].offset);
        json_put_string(out, "build_id", place->frames[i].build_id);
        json_close_object(out);
    }
    json_close_array(out);
    if (place->python_file) {
        json_put_string(out, "python_file", place->python_file);
        json_put_int(out, "python_line", place->python_line);
    }
    if (place->range)
        json_put_string(out, "range", place->range);
    json_close_object(out);
}

static void add_runs(struct text *out, const uint64_t runs[WAYS_TO_RUN])
{
    json_put_count(out, "launches", runs[RAN_DIRECTLY]);
    json_put_count(out, "graph_launches", runs[RAN_IN_GRAPH]);
    json_put_count(out, "captured", runs[RAN_NOT]);
}

static void add_estimate(struct text *out, const struct estimate *estimate, double total_ns)
{
    json_put_count(out, "samples", estimate->samples);
    if (estimate->samples)
        json_put_count(out, "gpu_ns", (uint64_t)estimate->ns);
    else
        json_put_string(out, "gpu_ns", NULL);
    if (estimate->samples && total_ns > 0)
        json_put_decimal(out, "gpu_share", estimate->ns / total_ns, 4);
    else
        json_put_string(out, "gpu_share", NULL);
}

void json_add_verdict(struct text *out, const struct verdict *verdict, uint64_t count)
{
    json_put_string(out, "rule", rule_info(verdict->rule)->name);
    json_put_string(out, "severity", severity_name(verdict->severity));
    json_put_count(out, "count", count);
    json_put_string(out, "message", verdict->facts);
    json_put_string(out, "cost", verdict->cost);
    json_put_string(out, "fix", verdict->fix);
}

void json_add_finding(struct text *out, const struct finding *finding)
{
    const struct example *example = &finding->example;
    json_add_verdict(out, &finding->verdict, finding->count);
    json_put_count(out, "time_ns", finding->time_ns);
    if (example->kernel) {
        json_put_string(out, "kernel", kernel_name(example->kernel));
        json_put_string(out, "symbol", example->kernel->key.symbol->bytes);
        json_put_string(out, "owner", example->kernel->owner);
        json_put_dim(out, "grid", example->grid);
        json_put_dim(out, "block", example->block);
    }
    add_site(out, example->site);
}

void json_add_launch(struct text *out, const struct launch_line *line)
{
    const struct shape *shape = line->shape;
    json_put_string(out, "kernel", shape ? kernel_name(shape->key.kernel) : NULL);
    json_put_count(out, "stream", line->stream);
    json_put_known(out, "connection", line->connection);
    if (!shape)
        return;
    json_put_dim(out, "grid", line->grid);
    json_put_dim(out, "block", shape->key.config.block);
    json_add_occupancy(out, shape->fit.occupancy, NULL);
    json_put_decimal(out, "waves", waves_of(&shape->fit, dim_volume(line->grid)), 3);
}

static void add_shape(struct text *out, const struct shape *shape)
{
    const struct launch_config *config = &shape->key.config;
    json_open_object(out, NULL);
    add_runs(out, shape->runs);
    json_put_dim(out, "grid", shape->first_grid);
    json_put_count(out, "min_blocks", shape->min_blocks);
    json_put_count(out, "max_blocks", shape->max_blocks);
    json_put_dim(out, "block", config->block);
    json_put_count(out, "dynamic_shared_bytes", config->dynamic_shared);
    if (shape->shared_varies)
        json_put_bool(out, "dynamic_shared_varies", true);
    json_put_known(out, "carveout", config->carveout);
    json_put_bool(out, "cooperative", config->cooperative);
    if (config->cluster.x) {
        json_put_dim(out, "cluster", config->cluster);
        json_put_known(out, "resident_clusters", config->driver_clusters);
    }
    json_add_occupancy(out, shape->fit.occupancy, &shape->fit.way_out);
    json_put_known(out, "modelled_blocks_per_sm", shape->fit.modelled_blocks_per_sm);
    json_put_known(out, "driver_blocks_per_sm", config->driver_blocks_per_sm);
    json_put_decimal(out, "waves", waves_of(&shape->fit, shape->max_blocks), 3);
    json_close_object(out);
}

static void add_image(struct text *out, const struct kernel *kernel)
{
    const struct image *image = kernel->image;
    if (!image)
        return;
    json_open_object(out, "image");
    json_put_int(out, "sm", gpu_version(kernel->key.gpu));
    json_put_bool(out, "debug", image->build.debug);
    json_put_bool(out, "jit", build_needs_jit(&image->build, gpu_version(kernel->key.gpu)));
    json_put_string(out, "path", image->path);
    json_put_count(out, "offset", image->offset);
    json_put_string(out, "build_id", image->build_id);
    json_put_string(out, "copy", image->copy);
    json_put_string(out, "lost", image->lost);
    json_close_object(out);
}

static void add_kernel(struct text *out, const struct kernel *kernel, double total_ns)
{
    json_open_object(out, NULL);
    json_put_string(out, "name", kernel_name(kernel));
    json_put_string(out, "symbol", kernel->key.symbol->bytes);
    json_put_string(out, "owner", kernel->owner);
    json_put_int(out, "device", kernel->key.gpu->ordinal);
    add_runs(out, kernel->runs);
    add_estimate(out, &kernel->estimate, total_ns);
    json_put_int(out, "registers", kernel->key.facts.registers);
    json_put_int(out, "static_shared_bytes", kernel->key.facts.static_shared);
    json_put_int(out, "local_bytes", kernel->key.facts.local_bytes);
    json_put_int(out, "max_threads", kernel->key.facts.max_threads);
    add_site(out, kernel->site);
    add_image(out, kernel);
    json_open_array(out, "configurations");
    for (const struct shape *shape = kernel->shapes; shape; shape = shape->next)
        add_shape(out, shape);
    json_close_array(out);
    json_close_object(out);
}

static void add_kernels(struct text *out, const struct ledger *ledger,
                        void (*between_rows)(struct text *))
{
    bool has_shares = shares_can_be_given(ledger->gaps[GAP_UNTIMED], ledger->launches);
    json_open_array(out, "kernels");
    for (const struct kernel *kernel = ledger->kernels; kernel; kernel = kernel->next) {
        add_kernel(out, kernel, has_shares ? ledger->gpu_ns : 0);
        if (between_rows)
            between_rows(out);
    }
    if (ledger->gaps[GAP_UNANALYSED]) {
        json_open_object(out, NULL);
        json_put_string(out, "name", "(other)");
        json_put_count(out, "launches", ledger->gaps[GAP_UNANALYSED]);
        json_close_object(out);
    }
    json_close_array(out);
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

static void add_stream(struct text *out, const struct stream *stream, bool destroyed)
{
    json_open_object(out, NULL);
    json_put_count(out, "id", stream->id);
    json_put_string(out, "kind", stream_kind(stream));
    json_put_count(out, "launches", stream->launches);
    json_put_count(out, "syncs", stream->syncs);
    json_put_count(out, "blocked_ns", stream->blocked_ns);
    if (stream->id) {
        json_put_int(out, "device", stream->device);
        json_put_int(out, "priority", stream->priority);
        json_put_bool(out, "destroyed", destroyed);
        json_put_known(out, "connection", stream->connection);
        json_open_array(out, "connections");
        for (int connection = 0; connection < MAX_CONNECTIONS; connection++)
            if (stream->connections >> connection & 1)
                json_put_int(out, NULL, connection);
        json_close_array(out);
    }
    json_close_object(out);
}

static void add_streams(struct text *out, const struct streams *streams)
{
    json_open_array(out, "streams");
    for (const struct stream *stream = streams->live; stream; stream = stream->hh.next)
        add_stream(out, stream, false);
    for (const struct stream *stream = streams->ended; stream; stream = stream->next_ended)
        add_stream(out, stream, true);
    if (streams->untracked || streams->seen > HASH_COUNT(streams->live) + streams->ended_count)
        add_stream(out, &streams->other, false);
    json_close_array(out);
}

static void add_devices(struct text *out, const struct streams *streams)
{
    json_open_array(out, "devices");
    for (size_t i = 0; i < streams->gpu_count; i++) {
        const struct gpu *gpu = streams->gpus[i];
        json_open_object(out, NULL);
        json_put_int(out, "device", gpu->ordinal);
        json_put_string(out, "name", gpu->name);
        json_put_int(out, "sm", gpu->major * 10 + gpu->minor);
        json_put_int(out, "sm_count", gpu->sm_count);
        json_close_object(out);
    }
    json_close_array(out);
}

static void add_syncs(struct text *out, const struct ledger *ledger)
{
    static const char *const names[SYNC_KINDS] = {"stream", "event", "device", "copy", "alloc"};
    json_open_object(out, "syncs");
    for (int kind = 0; kind < SYNC_KINDS; kind++) {
        json_open_object(out, names[kind]);
        json_put_count(out, "count", ledger->syncs[kind].count);
        json_put_count(out, "blocked_ns", ledger->syncs[kind].blocked_ns);
        json_close_object(out);
    }
    json_close_object(out);
}

static void add_gaps(struct text *out, const struct ledger *ledger)
{
    json_open_array(out, "gaps");
    for (enum gap gap = 0; gap < GAP_COUNT; gap++) {
        if (!ledger_gap(ledger, gap))
            continue;
        json_open_object(out, NULL);
        json_put_string(out, "gap", gap_info(gap)->name);
        json_put_count(out, "count", ledger_gap(ledger, gap));
        json_put_string(out, "message", gap_info(gap)->words);
        json_close_object(out);
    }
    json_close_array(out);
}

static void add_suppressions(struct text *out, const struct suppressions *suppressions)
{
    json_open_array(out, "suppressions");
    for (size_t i = 0; i < suppressions->count; i++) {
        json_open_object(out, NULL);
        json_put_int(out, "line", suppressions->list[i].line);
        json_put_string(out, "text", suppressions->list[i].text);
        json_put_count(out, "hits", suppressions->list[i].hits);
        json_close_object(out);
    }
    json_close_array(out);
}

static void add_holds(struct text *out, const struct window *window)
{
    json_open_array(out, "holds");
    for (const struct hold *hold = window->holds; hold < window->holds + window->hold_count;
         hold++) {
        json_open_object(out, NULL);
        json_put_count(out, "stream", hold->stream);
        json_put_count(out, "behind_stream", hold->behind_stream);
        json_put_int(out, "connection", hold->connection);
        json_put_count(out, "count", hold->count);
        json_put_count(out, "held_ns", hold->ns);
        json_put_string(out, "kernel", hold->kernel ? kernel_name(hold->kernel) : NULL);
        json_put_string(out, "behind_kernel",
                        hold->behind_kernel ? kernel_name(hold->behind_kernel) : NULL);
        json_close_object(out);
    }
    json_close_array(out);
}

static void add_summary(struct text *out, const struct ledger *ledger,
                        void (*between_rows)(struct text *))
{
    json_put_count(out, "launches", ledger->launches);
    json_put_count(out, "captured_launches", ledger->captured);
    json_put_count(out, "refused_launches", ledger->refused);
    json_put_count(out, "graph_launches", ledger->graph_launches);
    json_put_count(out, "graph_kernels", ledger->graph_kernels);
    json_put_int(out, "connections", ledger->setup.connections);
    json_put_int(out, "copy_connections", ledger->setup.copy_connections);
    json_put_count(out, "watched_ns", ledger->window.watched_ns);
    add_suppressions(out, &ledger->suppressions);
    add_syncs(out, ledger);
    add_gaps(out, ledger);
    json_open_array(out, "findings");
    for (const struct finding *one = ledger->findings.table; one; one = one->hh.next) {
        if (one->suppression)
            continue;
        json_open_object(out, NULL);
        json_add_finding(out, one);
        json_close_object(out);
        if (between_rows)
            between_rows(out);
    }
    json_close_array(out);
}

void json_add_summary(struct text *out, const struct ledger *ledger)
{
    add_summary(out, ledger, NULL);
}

static void add_process(struct text *out, const struct process *process)
{
    json_open_object(out, "process");
    json_put_string(out, "program", process->program);
    json_put_string(out, "host", process->host);
    json_put_int(out, "pid", process->pid);
    json_put_string(out, "job", process->job[0] ? process->job : NULL);
    json_put_known(out, "rank", process->rank);
    json_put_count(out, "started", process->started);
    json_put_count(out, "elapsed_ns", process->elapsed_ns);
    json_put_int(out, "driver_version", process->driver_version);
    json_close_object(out);
}

void json_write_report(struct text *out, const struct ledger *ledger, const struct process *process,
                       void (*between_rows)(struct text *out))
{
    json_open_object(out, NULL);
    json_put_int(out, "format", REPORT_FORMAT);
    json_put_string(out, "version", WARPLINT_VERSION);
    json_put_bool(out, "complete", process->complete);
    add_process(out, process);
    add_devices(out, &ledger->streams);
    add_summary(out, ledger, between_rows);
    json_open_array(out, "disabled");
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (ledger->findings.disabled >> rule & 1)
            json_put_string(out, NULL, rule_info(rule)->name);
    json_close_array(out);
    add_kernels(out, ledger, between_rows);
    add_streams(out, &ledger->streams);
    add_holds(out, &ledger->window);
    json_close_object(out);
    text_add(out, "\n");
}
