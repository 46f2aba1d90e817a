#include "analysis/report/log_text.h"

#include <inttypes.h>

#include "analysis/base/escape.h"
#include "analysis/base/short_names.h"
#include "analysis/report/time_words.h"
#include "analysis/run/busy/products.h"
#include "analysis/run/kernels/step.h"
#include "analysis/run/stacks/evidence.h"

enum {
    SUMMARY_FINDINGS = 8,
    SUMMARY_RANGES = 8,
    SUSPECTS_SHOWN = 8,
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

static void add_line(struct text *out, const struct place *place)
{
    escape_terminal(out,
                    base_name(place->python_file ? place->python_file : place->frames[0].library));
    if (place->python_file) {
        text_addf(out, ":%d", place->python_line);
    } else if (place->entry && place->frame_count > 1) {
        text_add(out, ", called from ");
        escape_terminal(out, base_name(place->frames[1].library));
    }
}

/* Native code has no lines until `warplint report` reads its debug information. */
static bool has_two_lines(const struct subject *about)
{
    const struct place *from = about->from ? &about->from->place : NULL;
    const struct place *to = about->to ? &about->to->place : NULL;
    return from && to && from->python_file && to->python_file &&
           (from->python_file != to->python_file || from->python_line != to->python_line);
}

static void add_place(struct text *out, const struct subject *about)
{
    if (has_two_lines(about)) {
        text_add(out, "before ");
        add_line(out, &about->to->place);
        text_add(out, ", since the call at ");
        add_line(out, &about->from->place);
        return;
    }
    text_add(out, about->site->place.python_file ? "at " : "in ");
    add_line(out, &about->site->place);
    if (about->site_number > 1)
        text_addf(out, " (call site %d)", about->site_number);
}

static void add_advice(struct text *out, const struct finding *finding)
{
    escape_terminal(out, finding->facts);
    text_addf(out, "\n  cost: %s", finding->cost);
    if (finding->launch_ns)
        text_addf(out, "; about %s a launch (sampled)", word_duration(finding->launch_ns).s);
    text_add(out, "\n  fix: ");
    escape_terminal(out, finding->fix);
    text_add(out, "\n");
    if (!finding->gain.ns)
        return;
    text_add(out, "  gain: ");
    add_gain(out, finding->gain, finding->upfront_ns);
    text_add(out, "\n");
}

static void add_kernel(struct text *out, const struct finding *finding)
{
    const struct subject *about = &finding->subject;
    text_add(out, ": ");
    if (about->kernel) {
        add_launch(out, about->kernel, about->grid, about->block, about->dynamic_shared);
        return;
    }
    name_add_short(out, about->name);
    if (finding->count > 1)
        text_addf(out, " and %" PRIu64 " more", finding->count - 1);
    else if (about->block.x)
        text_addf(out, " with a block of %s", dim_word(about->block).s);
}

static void add_site(struct text *out, const struct site *site)
{
    if (!site)
        return;
    text_add(out, site->place.python_file ? " at " : " in ");
    add_line(out, &site->place);
}

static void add_suspect(struct text *out, const struct suspect *suspect)
{
    const struct configuration_key *key = &suspect->configuration->key;
    text_addf(out, "  suspect: stream %" PRIu64 ": ", suspect->stream);
    add_launch(out, key->kernel, suspect->grid, key->config.block, key->config.dynamic_shared);
    add_site(out, suspect->site);
    if (suspect->launches > 1)
        text_addf(out, ", %" PRIu64 " launches", suspect->launches);
    text_add(out, suspect->is_in_graph ? ", in a graph\n" : "\n");
    if (suspect->arguments[0])
        text_addf(out, "    arguments: %s\n", suspect->arguments);
}

static void add_details(struct text *out, const struct details *details)
{
    for (size_t i = 0; i < details->suspect_count && i < SUSPECTS_SHOWN; i++)
        add_suspect(out, &details->suspects[i]);
    if (details->suspect_count > SUSPECTS_SHOWN)
        text_addf(out, "  and %zu more suspects, in the report\n",
                  details->suspect_count - SUSPECTS_SHOWN);
    for (size_t i = 0; i < details->place_count; i++) {
        text_add(out, "  ");
        escape_terminal(out, details->places[i].words);
        text_add(out, details->places[i].site ? "," : "");
        add_site(out, details->places[i].site);
        text_add(out, "\n");
    }
}

void text_write_finding(struct text *out, const struct finding *finding)
{
    const struct subject *about = &finding->subject;
    text_addf(out, "warplint: %s: %s", severity_name(finding->severity), finding->rule->name);
    if (subject_symbol(about))
        add_kernel(out, finding);
    if (about->site) {
        text_add(out, about->kernel ? " " : ": ");
        add_place(out, about);
    }
    if (about->site && about->site->place.range) {
        text_add(out, ", in the region ");
        escape_terminal(out, about->site->place.range);
    }
    text_add(out, "\n  ");
    add_advice(out, finding);
    if (about->details)
        add_details(out, about->details);
}

void text_write_related(struct text *out, const struct finding *finding)
{
    text_addf(out, "  also %s: ", finding->rule->name);
    add_advice(out, finding);
}

void text_write_launch(struct text *out, const struct launch_line *line)
{
    const struct configuration *configuration = line->configuration;
    text_add(out, "warplint: launch: ");
    if (configuration) {
        const struct launch_config *config = &configuration->key.config;
        add_launch(out, configuration->key.kernel, line->grid, config->block,
                   config->dynamic_shared);
        text_addf(out, " occupancy %d%% (%s), %s waves",
                  occupancy_percent(configuration->fit.occupancy),
                  limiter_words(configuration->fit.occupancy.limiter),
                  word_decimal(waves_of(&configuration->fit, dim_volume(line->grid)), 2).s);
    } else {
        text_add(out, "not analysed");
    }
    if (line->stream)
        text_addf(out, ", stream %" PRIu64 ", connection %d (modelled)", line->stream,
                  line->connection);
    text_add(out, "\n");
}

static void add_totals(struct text *out, const struct run *run, const struct findings *findings)
{
    uint64_t counts[SEVERITY_ERROR + 1] = {0};
    for (const struct table_row *one = findings->rows; one; one = one->hh.next)
        counts[one->finding.severity] += !one->suppression;
    text_addf(out, "%s of %s on %s: %s, %s, %s\n",
              word_count(run->launches, "launch", "launches").s,
              word_count(run->kernel_count, "kernel", "kernels").s,
              word_count(run->streams.seen, "stream", "streams").s,
              word_count(counts[SEVERITY_ERROR], "error", "errors").s,
              word_count(counts[SEVERITY_WARNING], "warning", "warnings").s,
              word_count(counts[SEVERITY_NOTE], "note", "notes").s);
}

static void add_row(struct text *out, const struct finding *finding, uint64_t wall_ns)
{
    bool has_subject = finding->subject.kernel || finding->subject.site;
    text_addf(out, "  %4s  %-8s%-*s", word_gain(finding->gain.ns, wall_ns).s,
              severity_name(finding->severity), has_subject ? 23 : 0, finding->rule->name);
    const struct site *site = finding->subject.site;
    if (finding->subject.kernel) {
        text_add(out, "  ");
        name_add_short(out, kernel_name(finding->subject.kernel));
    } else if (site) {
        text_add(out, "  ");
        add_place(out, &finding->subject);
    }
    text_add(out, "\n");
}

static bool is_library_note(const struct finding *finding)
{
    const struct kernel *kernel = finding->subject.kernel;
    return finding->severity == SEVERITY_NOTE && kernel && kernel->owner;
}

static void add_finding_rows(struct text *out, const struct findings *findings, uint64_t wall_ns)
{
    unsigned count = 0;
    unsigned folded = 0;
    for (const struct table_row *one = findings->rows; one; one = one->hh.next) {
        if (one->suppression)
            continue;
        if (is_library_note(&one->finding))
            folded++;
        else if (count++ < SUMMARY_FINDINGS)
            add_row(out, &one->finding, wall_ns);
    }
    if (count > SUMMARY_FINDINGS)
        text_addf(out, "  and %u more\n", count - SUMMARY_FINDINGS);
    if (folded)
        text_addf(out, "  %s about libraries' kernels, shown with WARPLINT_LEVEL=note\n",
                  word_count(folded, "note is", "notes are").s);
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

static void add_asides(struct text *out, const struct run *run)
{
    size_t filling = streams_filling(&run->streams);
    if (run->graph_launches)
        text_addf(out, "  %s ran %s more\n",
                  word_count(run->graph_launches, "graph launch", "graph launches").s,
                  word_count(run->graph_kernels, "kernel", "kernels").s);
    if (filling > 1)
        text_addf(
            out, "  on %zu streams one kernel already fills the GPU, so more streams cannot help\n",
            filling);
}

/* The longest, in the order in which they were first seen. */
static void add_ranges(struct text *out, const struct run *run)
{
    unsigned shown = 0;
    unsigned hidden = 0;
    for (size_t i = 0; i < run->watch.region_count; i++) {
        struct region_time time = account_region(&run->account, i);
        unsigned longer_ones = 0;
        for (size_t other = 0; other < run->watch.region_count; other++)
            longer_ones += account_region(&run->account, other).wall_ns > time.wall_ns;
        if (!time.wall_ns || longer_ones >= SUMMARY_RANGES || shown == SUMMARY_RANGES) {
            hidden += time.wall_ns > 0;
            continue;
        }
        shown++;
        text_add(out, "  region ");
        escape_terminal(out, run->watch.region_names[i]);
        text_addf(out, ": %s, with the GPU busy for %d%%\n", word_duration(time.wall_ns).s,
                  percent(time.busy_ns, time.wall_ns));
    }
    if (hidden)
        text_addf(out, "  and %s\n", word_count(hidden, "shorter region", "shorter regions").s);
}

static void add_host_causes(struct text *out, const struct run *run, const struct totals *totals)
{
    char buffer[256];
    struct text parts = TEXT_IN(buffer);
    struct stack_times times = stack_times_of(run, NO_SUBJECT);
    add_host_parts(&parts, times.host_ns, totals);
    stack_times_free(&times);
    if (parts.length)
        text_addf(out, "\n  " HOST_PARTS_LABEL "%s", buffer);
}

static void add_arithmetic(struct text *out, const struct run *run, const struct totals *totals)
{
    char buffer[128];
    struct text words = TEXT_IN(buffer);
    add_share_of_peak(&words, products_peak_ns(run), stepping_ns(totals, step_of_run(run)));
    if (words.length)
        text_addf(out, "\n  %s", buffer);
}

static void add_longest_stall(struct text *out, const struct run *run)
{
    struct stalls stalls = stalls_of_run(run);
    struct stack *stack = stalls.rows[0].stack;
    struct step step = step_of_run(run);
    if (!stalls.count || !step.count)
        return;
    text_add(out, "\n  ");
    add_step_spread(out, step);
    text_addf(out, "%sthe longest stall took %s", step.median_ns ? "; " : "",
              word_duration(stalls.rows[0].ns).s);
    if (stack) {
        text_addf(out, " (%s)", name_of_cause(cause_of_stack(stack)));
        add_site(out, site_of_stack(stack->users));
    }
}

static void add_account(struct text *out, const struct run *run, const struct totals *totals)
{
    size_t count = 0;
    FOR_EACH_GPU(gpu, &run->account)
    count += gpu->weight > 0;
    add_headline(out, totals, step_of_run(run), count > 1);
    text_add(out, "\n  busy: ");
    add_busy_parts(out, totals);
    text_add(out, "\n  idle: ");
    add_idle_parts(out, totals);
    add_host_causes(out, run, totals);
    add_arithmetic(out, run, totals);
    add_longest_stall(out, run);
    FOR_EACH_GPU(gpu, &run->watch)
    {
        if (count > 1 || !gpu->counters.covered_ns)
            continue;
        text_add(out, "\n  whole device: ");
        add_counters(out, &gpu->counters);
    }
    text_add(out, "\n  ");
}

void text_write_summary(struct text *out, const struct linter *linter, const char *report_path)
{
    const struct run *run = &linter->run;
    struct totals totals = totals_of_run(&run->account);
    text_add(out, "warplint: ");
    if (totals.wall_ns > totals.idle[IDLE_UNSEEN])
        add_account(out, run, &totals);
    if (run->launches || !run->gaps[GAP_UNSEEN])
        add_totals(out, run, &linter->findings);
    else
        text_add(out, "no launch was seen\n");
    add_finding_rows(out, &linter->findings, steady_ns(&totals));
    add_ranges(out, run);
    add_asides(out, run);
    if (linter->suppressions.count)
        add_suppressions(out, &linter->suppressions);
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        if (linter_gap(linter, gap))
            text_addf(out, "  not checked: %s (%" PRIu64 ")\n", gap_info(gap)->words,
                      linter_gap(linter, gap));
    if (report_path) {
        text_add(out, "  report: ");
        escape_terminal(out, report_path);
        text_add(out, "\n");
    }
}
