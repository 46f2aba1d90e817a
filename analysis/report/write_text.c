#include <inttypes.h>

#include "analysis/core/owners.h"
#include "analysis/report/escape.h"
#include "analysis/report/names.h"
#include "analysis/report/report.h"

enum {
    SUMMARY_FINDINGS = 8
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

static void add_site(struct text *out, const struct site *site)
{
    text_add(out, " in ");
    escape_terminal(out, base_name(site->key.library->bytes));
}

void text_write_finding(struct text *out, const struct finding *finding)
{
    const struct verdict *verdict = &finding->verdict;
    const struct example *example = &finding->example;
    text_addf(out, "warplint: %s: %s", severity_name(verdict->severity),
              rule_info(verdict->rule)->name);
    if (example->kernel) {
        text_add(out, ": ");
        add_launch(out, example->kernel, example->grid, example->block, example->dynamic_shared);
    }
    if (example->site)
        add_site(out, example->site);
    text_add(out, "\n  ");
    escape_terminal(out, verdict->facts);
    text_addf(out, "\n  cost: %s\n  fix: %s\n", verdict->cost, verdict->fix);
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
        counts[one->verdict.severity]++;
    text_addf(out, "warplint: %s of %s on %s: %s, %s, %s\n",
              word_count(ledger->launches, "launch", "launches").s,
              word_count(ledger->kernel_count, "kernel", "kernels").s,
              word_count(ledger->streams.seen, "stream", "streams").s,
              word_count(counts[SEVERITY_ERROR], "error", "errors").s,
              word_count(counts[SEVERITY_WARNING], "warning", "warnings").s,
              word_count(counts[SEVERITY_NOTE], "note", "notes").s);
}

static void add_finding_rows(struct text *out, const struct findings *findings)
{
    const struct finding *one = findings->table;
    for (int row = 0; one && row < SUMMARY_FINDINGS; row++, one = one->hh.next) {
        text_addf(out, "  %-8s%-23s%7" PRIu64 "x", severity_name(one->verdict.severity),
                  rule_info(one->verdict.rule)->name, one->count);
        if (one->example.kernel) {
            text_add(out, " ");
            name_add_short(out, kernel_name(one->example.kernel));
        }
        text_add(out, "\n");
    }
    if (one)
        text_addf(out, "  and %u more\n", HASH_COUNT(findings->table) - SUMMARY_FINDINGS);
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
                  word_count(count, "synchronisation", "synchronisations").s,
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
