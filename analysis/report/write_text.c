#include <inttypes.h>

#include "analysis/core/owners.h"
#include "analysis/report/escape.h"
#include "analysis/report/names.h"
#include "analysis/report/report.h"

enum {
    SUMMARY_FINDINGS = 8,
    UNUSED_LINES_SHOWN = 8
};

static void add_launch(struct text *out, const struct kernel *kernel, struct dim grid,
                       struct dim block, uint32_t dynamic_shared)
{
    name_add_short(out, kernel_name(kernel));
    text_addf(out, " <<<%s, %s", dim_word(grid).s, dim_word(block).s);
    if (dynamic_shared)
        text_addf(out, ", %u", dynamic_shared);
    text_add(out, ">>>");
}

static void add_place(struct text *out, const struct place *place)
{
    text_add(out, place->python_file ? "at " : "in ");
    escape_terminal(out,
                    base_name(place->python_file ? place->python_file : place->frames[0].library));
    if (place->python_file)
        text_addf(out, ":%d", place->python_line);
}

static void add_advice(struct text *out, const struct finding *finding)
{
    escape_terminal(out, finding->verdict.facts);
    text_addf(out, "\n  cost: %s", finding->verdict.cost);
    if (finding->timed_launches && finding->kernel_ns >= (double)finding->timed_launches * 1000)
        text_addf(
            out, "; about %s a launch (sampled)",
            word_duration((uint64_t)(finding->kernel_ns / (double)finding->timed_launches)).s);
    text_addf(out, "\n  fix: %s\n", finding->verdict.fix);
}

void text_write_finding(struct text *out, const struct finding *finding)
{
    const struct example *example = &finding->example;
    text_addf(out, "warplint: %s: %s", severity_name(finding->verdict.severity),
              rule_info(finding->verdict.rule)->name);
    if (example->kernel) {
        text_add(out, ": ");
        add_launch(out, example->kernel, example->grid, example->block, example->dynamic_shared);
    }
    if (example->site) {
        text_add(out, example->kernel ? " " : ": ");
        add_place(out, &example->site->place);
    }
    if (example->site && example->site->place.range) {
        text_add(out, ", in the range ");
        escape_terminal(out, example->site->place.range);
    }
    text_add(out, "\n  ");
    add_advice(out, finding);
}

void text_write_related(struct text *out, const struct finding *finding)
{
    text_addf(out, "  also %s: ", rule_info(finding->verdict.rule)->name);
    add_advice(out, finding);
}

void text_write_launch(struct text *out, const struct launch_line *line)
{
    const struct shape *shape = line->shape;
    text_add(out, "warplint: launch: ");
    if (shape) {
        const struct launch_config *config = &shape->key.config;
        add_launch(out, shape->key.kernel, line->grid, config->block, config->dynamic_shared);
        text_addf(out, " occupancy %d%% (%s), %s waves", occupancy_percent(shape->fit.occupancy),
                  limiter_words(shape->fit.occupancy.limiter),
                  word_decimal(waves_of(&shape->fit, dim_volume(line->grid)), 2).s);
    } else {
        text_add(out, "not analysed");
    }
    if (line->stream)
        text_addf(out, ", stream %" PRIu64 ", connection %d (modelled)", line->stream,
                  line->connection);
    text_add(out, "\n");
}

static void add_totals(struct text *out, const struct ledger *ledger)
{
    uint64_t counts[SEVERITY_ERROR + 1] = {0};
    for (const struct finding *one = ledger->findings.table; one; one = one->hh.next)
        counts[one->verdict.severity] += !one->suppression;
    text_addf(out, "warplint: %s of %s on %s: %s, %s, %s\n",
              word_count(ledger->launches, "launch", "launches").s,
              word_count(ledger->kernel_count, "kernel", "kernels").s,
              word_count(ledger->streams.seen, "stream", "streams").s,
              word_count(counts[SEVERITY_ERROR], "error", "errors").s,
              word_count(counts[SEVERITY_WARNING], "warning", "warnings").s,
              word_count(counts[SEVERITY_NOTE], "note", "notes").s);
}

static void add_row(struct text *out, const struct finding *finding)
{
    text_addf(out, "  %-8s%-23s%7" PRIu64 "x %8s", severity_name(finding->verdict.severity),
              rule_info(finding->verdict.rule)->name, finding->count,
              finding->time_ns ? word_duration(finding->time_ns).s : "-");
    const struct site *site = finding->example.site;
    if (finding->example.kernel) {
        text_add(out, "  ");
        name_add_short(out, kernel_name(finding->example.kernel));
    } else if (site) {
        text_add(out, "  ");
        add_place(out, &site->place);
    }
    text_add(out, "\n");
}

static void add_finding_rows(struct text *out, const struct findings *findings)
{
    unsigned count = 0;
    for (const struct finding *one = findings->table; one; one = one->hh.next)
        if (!one->suppression && count++ < SUMMARY_FINDINGS)
            add_row(out, one);
    if (count > SUMMARY_FINDINGS)
        text_addf(out, "  and %u more\n", count - SUMMARY_FINDINGS);
}

static void add_suppressions(struct text *out, const struct suppressions *suppressions)
{
    uint64_t hits = 0;
    unsigned unused = 0;
    for (size_t i = 0; i < suppressions->count; i++)
        hits += suppressions->list[i].hits;
    text_addf(out, "  %s suppressed", word_count(hits, "case", "cases").s);
    for (size_t i = 0; i < suppressions->count; i++)
        if (!suppressions->list[i].hits && unused++ < UNUSED_LINES_SHOWN)
            text_addf(out, "%s%d", unused == 1 ? "; unused suppression lines: " : ", ",
                      suppressions->list[i].line);
    text_add(out, unused > UNUSED_LINES_SHOWN ? " and more\n" : "\n");
}

static void add_asides(struct text *out, const struct ledger *ledger)
{
    size_t filling = streams_filling(&ledger->streams);
    if (ledger->graph_launches)
        text_addf(out, "  %s ran %s more\n",
                  word_count(ledger->graph_launches, "graph launch", "graph launches").s,
                  word_count(ledger->graph_kernels, "kernel", "kernels").s);
    if (filling > 1)
        text_addf(
            out, "  on %zu streams one kernel already fills the GPU, so more streams cannot help\n",
            filling);
    if (ledger->suppressions.count)
        add_suppressions(out, &ledger->suppressions);
}

static void add_waits(struct text *out, const struct ledger *ledger)
{
    uint64_t count = 0;
    uint64_t blocked = 0;
    for (int kind = 0; kind < SYNC_KINDS; kind++) {
        count += ledger->syncs[kind].count;
        blocked += ledger->syncs[kind].blocked_ns;
    }
    if (count)
        text_addf(out, "  %s blocked the host for %s\n",
                  word_count(count, "wait, copy or allocation", "waits, copies and allocations").s,
                  word_duration(blocked).s);
}

void text_write_summary(struct text *out, const struct ledger *ledger, const char *report_path)
{
    if (ledger->launches || !ledger->gaps[GAP_UNSEEN])
        add_totals(out, ledger);
    else
        text_add(out, "warplint: no launch was seen\n");
    add_finding_rows(out, &ledger->findings);
    add_waits(out, ledger);
    add_asides(out, ledger);
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        if (ledger_gap(ledger, gap))
            text_addf(out, "  not checked: %s (%" PRIu64 ")\n", gap_info(gap)->words,
                      ledger_gap(ledger, gap));
    if (report_path) {
        text_add(out, "  report: ");
        escape_terminal(out, report_path);
        text_add(out, "\n");
    }
}
