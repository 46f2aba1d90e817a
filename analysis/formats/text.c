#include <inttypes.h>

#include "analysis/formats/column_names.h"
#include "analysis/formats/formats.h"
#include "analysis/merge/load.h"
#include "analysis/merge/ranks.h"
#include "analysis/report/fields.h"

static size_t count_distinct(const json_t *rows, const char *key)
{
    json_t *seen = json_object();
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row)
        json_object_set_new(seen, member_string(row, key), json_true());
    size_t count = json_object_size(seen);
    json_decref(seen);
    return count;
}

static void say_where(struct screen *screen, const json_t *report)
{
    const json_t *processes = json_object_get(report, NAME(processes));
    const json_t *first = json_array_get(processes, 0);
    size_t hosts = count_distinct(processes, "host");
    size_t jobs = count_distinct(processes, "job");
    screen_say(screen, INK_PLAIN, 2, "  %s on %s",
               word_count(json_array_size(processes), "process", "processes").s,
               hosts == 1 && member_known(first, NAME(host))
                   ? member_string(first, NAME(host))
                   : word_count(hosts, "host", "hosts").s);
    if (jobs > 1)
        screen_say(screen, INK_PLAIN, 2, ", of %zu jobs", jobs);
    else if (member_known(first, NAME(job)))
        screen_say(screen, INK_PLAIN, 2, ", job %s", member_string(first, NAME(job)));
    size_t i;
    json_t *device;
    json_array_foreach (json_object_get(report, NAME(devices)), i, device)
        screen_say(screen, INK_PLAIN, 2, "%s %s", i ? "," : ";", member_string(device, NAME(name)));
    screen_end_line(screen);
}

static void say_totals(struct screen *screen, const json_t *report, bool with_bar)
{
    if (merged_has_account(report))
        text_account(screen, report, with_bar);
    screen_say(
        screen, INK_BOLD, 2, "%s %s of %s: %s, %s, %s",
        merged_has_account(report) ? " " : "warplint:",
        word_count(member_count(report, NAME(launches)), "launch", "launches").s,
        word_count(json_array_size(json_object_get(report, NAME(kernels))), "kernel", "kernels").s,
        word_count(merged_count_findings(report, SEVERITY_ERROR), "error", "errors").s,
        word_count(merged_count_findings(report, SEVERITY_WARNING), "warning", "warnings").s,
        word_count(merged_count_findings(report, SEVERITY_NOTE), "note", "notes").s);
    screen_end_line(screen);
    say_where(screen, report);
    if (screen->is_brief)
        return;
    if (member_count(report, NAME(graph_launches))) {
        screen_say(
            screen, INK_PLAIN, 2, "  %s ran %s",
            word_count(member_count(report, NAME(graph_launches)), "graph launch", "graph launches")
                .s,
            word_count(member_count(report, NAME(graph_kernels)), "counted kernel",
                       "counted kernels")
                .s);
        screen_end_line(screen);
    }
    if (merged_sum_syncs(report, "count")) {
        screen_say(
            screen, INK_PLAIN, 2, "  %s blocked the host for %s",
            word_count(merged_sum_syncs(report, "count"), "synchronisation", "synchronisations").s,
            word_duration(merged_sum_syncs(report, "blocked_ns")).s);
        screen_end_line(screen);
    }
}

static bool is_incomplete(const json_t *process)
{
    return !json_is_true(json_object_get(process, NAME(complete)));
}

static void say_process(struct screen *screen, const json_t *process)
{
    if (member_known(process, NAME(rank)))
        screen_say(screen, INK_BOLD, 4, "  rank %" PRId64, member_int(process, NAME(rank)));
    else
        screen_say(screen, INK_BOLD, 4, "  %s", member_string(process, NAME(program)));
    screen_say(screen, INK_PLAIN, 4, " (%s, pid %" PRId64 "):", member_string(process, NAME(host)),
               member_int(process, NAME(pid)));
    if (is_incomplete(process))
        screen_say(screen, INK_YELLOW, 4, " incomplete: killed, or still running");
    size_t i;
    json_t *difference;
    json_array_foreach (json_object_get(process, NAME(differences)), i, difference)
        screen_say(screen, INK_PLAIN, 4, "%s %s", i || is_incomplete(process) ? ";" : "",
                   json_string_value(difference));
    screen_end_line(screen);
}

/* While a job runs every process is incomplete, and that must not bury the one that differs. */
static int oddest_first(const json_t *a, const json_t *b)
{
    int order = ORDER(!json_array_size(json_object_get(a, NAME(differences))),
                      !json_array_size(json_object_get(b, NAME(differences))));
    return order ? order : process_order(a, b);
}

static void say_processes(struct screen *screen, const json_t *report, size_t top)
{
    json_t *odd = json_array();
    size_t i;
    json_t *process;
    json_array_foreach (json_object_get(report, NAME(processes)), i, process)
        if (is_incomplete(process) || json_array_size(json_object_get(process, NAME(differences))))
            json_array_append(odd, process);
    array_sort(odd, oddest_first);
    if (json_array_size(odd) || member_known(report, NAME(missing_ranks)))
        screen_heading(screen, "Processes that stand out");
    for (i = 0; i < json_array_size(odd) && i < top; i++)
        say_process(screen, json_array_get(odd, i));
    text_rest(screen, json_array_size(odd), top);
    if (member_known(report, NAME(missing_ranks))) {
        screen_say(screen, INK_YELLOW, 4, "  no report from rank %s",
                   member_string(report, NAME(missing_ranks)));
        screen_end_line(screen);
    }
    json_decref(odd);
}

static void say_suppressions(struct screen *screen, const json_t *suppressions, size_t top)
{
    if (json_array_size(suppressions))
        screen_heading(screen, "Suppressions");
    for (size_t i = 0; i < json_array_size(suppressions) && i < top; i++) {
        const json_t *line = json_array_get(suppressions, i);
        uint64_t hits = member_count(line, NAME(hits));
        screen_say(screen, hits ? INK_PLAIN : INK_YELLOW, 4, "  line %" PRId64 ", %s: %s",
                   member_int(line, NAME(line)),
                   hits ? word_count(hits, "hit", "hits").s : "unused",
                   member_string(line, NAME(text)));
        screen_end_line(screen);
    }
    text_rest(screen, json_array_size(suppressions), top);
}

static void say_unread_kernels(struct screen *screen, const json_t *kernels, size_t top)
{
    size_t count = 0;
    size_t i;
    json_t *kernel;
    json_array_foreach (kernels, i, kernel) {
        if (!member_known(kernel, NAME(not_analysed)) || count++ >= top)
            continue;
        screen_say(screen, INK_PLAIN, 6, "    %s: %s",
                   name_for_column(member_string(kernel, NAME(name)), screen->width / 2).s,
                   member_string(kernel, NAME(not_analysed)));
        screen_end_line(screen);
    }
    if (top)
        text_rest(screen, count, top);
}

static void say_gaps(struct screen *screen, const json_t *report, size_t top)
{
    const json_t *gaps = json_object_get(report, NAME(gaps));
    size_t unreadable = json_array_size(json_object_get(report, NAME(unreadable)));
    if (json_array_size(gaps) || unreadable)
        screen_heading(screen, "Not checked");
    size_t i;
    json_t *gap;
    json_array_foreach (gaps, i, gap) {
        screen_say(screen, INK_PLAIN, 4, "  %s (%" PRIu64 ")", member_string(gap, NAME(message)),
                   member_count(gap, NAME(count)));
        screen_end_line(screen);
        if (strcmp(member_string(gap, NAME(gap)), "branches") == 0)
            say_unread_kernels(screen, json_object_get(report, NAME(kernels)), top);
    }
    if (unreadable) {
        screen_say(screen, INK_PLAIN, 4, "  %s could not be read",
                   word_count(unreadable, "file", "files").s);
        screen_end_line(screen);
    }
}

static void say_time_range(struct screen *screen, const json_t *report, size_t top)
{
    if (merged_has_account(report))
        text_account(screen, report, true);
    say_where(screen, report);
    text_idle_lines(screen, report, top);
    text_stalls(screen, report, top);
    text_gpus(screen, report, top);
    text_findings(screen, report, top);
    text_notes(screen, report, top);
    say_gaps(screen, report, top);
}

static void say_in_full(struct screen *screen, const json_t *report, size_t top)
{
    say_totals(screen, report, true);
    text_findings(screen, report, top);
    text_notes(screen, report, top);
    say_processes(screen, report, top);
    text_communication(screen, report, top);
    text_stalls(screen, report, top);
    text_gpus(screen, report, top);
    text_ranges(screen, report, top);
    for (enum busy_view view = BY_OPERATOR; view <= BY_MODULE; view++)
        text_busy(screen, report, view, top);
    text_products(screen, report, top);
    text_kernels(screen, report, top);
    text_graphs(screen, report, top);
    text_streams(screen, report, top);
    text_probes(screen, report);
    say_suppressions(screen, json_object_get(report, NAME(suppressions)), top);
    say_gaps(screen, report, top);
}

/* How much of each kind a brief report shows. The first plan that fits the screen is used. */
static const struct plan {
    size_t findings, rows, lesser_rows;
    bool lacks_bar;
} plans[] = {{10, 8, 5}, {5, 5, 3}, {3, 4, 2}, {3, 4, 0},
             {2, 3, 0},  {1, 3, 0}, {1, 0, 0}, {1, 0, 0, true}};

/* The user's own kernels have a table already, so their time is more telling by line. */
static enum busy_view best_view(const json_t *report)
{
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(operators)), i, row)
        if (!member_known(row, NAME(symbol)))
            return BY_OPERATOR;
    return BY_LINE;
}

/* What was not checked, and which ranks are missing, is never left out. */
static void say_in_brief(struct screen *screen, const json_t *report, const struct plan *plan)
{
    say_totals(screen, report, !plan->lacks_bar);
    text_findings(screen, report, plan->findings);
    text_notes(screen, report, plan->lesser_rows);
    say_processes(screen, report, longer(plan->lesser_rows, 1));
    if (plan->lesser_rows) {
        text_stalls(screen, report, plan->lesser_rows);
        say_suppressions(screen, json_object_get(report, NAME(suppressions)), plan->lesser_rows);
    }
    if (plan->rows)
        text_ranges(screen, report, plan->rows);
    text_busy(screen, report, best_view(report), plan->rows);
    text_kernels(screen, report, plan->rows);
    say_gaps(screen, report, plan->lesser_rows);
    screen_end_line(screen);
    screen_say(screen, INK_FAINT, 0, "--full shows the rest, and -o report.html draws it.");
    screen_end_line(screen);
}

static void say_within_screen(struct screen *screen, const json_t *report)
{
    size_t start = screen->out.length;
    int lines_before = screen_lines(screen);
    for (const struct plan *plan = plans; plan < plans + COUNT_OF(plans); plan++) {
        screen->out.length = start;
        say_in_brief(screen, report, plan);
        /* The prompt needs a line too. */
        if (screen_lines(screen) - lines_before < screen->height)
            return;
    }
}

void format_text(struct screen *screen, json_t *report, size_t top)
{
    screen->is_brief &= !member_known(report, NAME(since_epoch_ns));
    if (member_known(report, NAME(since_epoch_ns)))
        say_time_range(screen, report, top);
    else if (screen->is_brief)
        say_within_screen(screen, report);
    else
        say_in_full(screen, report, top);
}
