#include <inttypes.h>

#include "analysis/formats/formats.h"
#include "analysis/formats/time_phrases.h"
#include "analysis/merge/load.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"
#include "analysis/report/time_words.h"
#include "analysis/run/probes.h"

enum {
    INDENT = 6
};

static void say_line(struct screen *screen, const char *label, const char *words)
{
    if (!*words)
        return;
    screen_say(screen, INK_PLAIN, INDENT, "%s%s", label, words);
    screen_end_line(screen);
}

void text_account(struct screen *screen, const json_t *report, bool with_bar)
{
    const json_t *time = json_object_get(report, NAME(time));
    const json_t *gpus = json_object_get(time, NAME(gpus));
    screen_say(screen, INK_BOLD, 2, "warplint: %s", phrase_headline(report).s);
    screen_end_line(screen);
    say_line(screen, "  ",
             member_known(report, NAME(since_epoch_ns)) ? "" : phrase_outlook(report).s);
    if (with_bar)
        text_step(screen, time);
    say_line(screen, "  busy: ", screen->is_brief ? "" : phrase_busy(time).s);
    say_line(screen, "  idle: ", phrase_idle(time).s);
    say_line(screen, "  " HOST_PARTS_LABEL, phrase_host(time).s);
    say_line(screen, "  ", phrase_arithmetic(time).s);
    say_line(screen, "  ", screen->is_brief ? "" : phrase_steps(time).s);
    if (json_array_size(gpus) == 1 && !screen->is_brief)
        say_line(screen, "  whole device: ", phrase_counters(json_array_get(gpus, 0)).s);
    say_line(screen, "  ", phrase_coverage(report).s);
}

static void say_gpu(struct screen *screen, const json_t *row)
{
    const json_t *gpu = json_object_get(row, NAME(gpu));
    screen_say(screen, INK_BOLD, INDENT, "  %s:", phrase_gpu(row).s);
    screen_say(screen, INK_PLAIN, INDENT, " %s; idle: %s", phrase_busy_share(gpu).s,
               phrase_idle(gpu).s);
    screen_end_line(screen);
    say_line(screen, "    whole device: ", phrase_counters(gpu).s);
}

void text_gpus(struct screen *screen, const json_t *report, size_t top)
{
    json_t *rows = times_by_gpu(report);
    size_t count = 0;
    while (json_is_true(json_object_get(json_array_get(rows, count), "is_worker")))
        count++;
    if (count > 1 && merged_has_account(report)) {
        screen_heading(screen, "GPUs, the least busy first");
        for (size_t i = 0; i < count && i < top; i++)
            say_gpu(screen, json_array_get(rows, i));
        text_rest(screen, count, top);
    }
    json_decref(rows);
}

static void say_range(struct screen *screen, enum ink ink, const char *const cells[4])
{
    enum {
        FIGURE = 8
    };
    screen_cell(screen, ink, 0, "");
    for (int i = 0; i < 3; i++)
        screen_cell(screen, ink, FIGURE, cells[i]);
    screen_cell(screen, ink, 0, "");
    screen_cell(screen, ink, screen->column + 1 - screen->width, cells[3]);
    screen_end_line(screen);
}

static struct word busy_percent(const json_t *row)
{
    struct word word;
    struct text out = TEXT_IN(word.s);
    double share = share_of(member_count(row, NAME(busy_ns)), steady_ns_in(row));
    text_addf(&out, "%s%%", word_decimal(100 * share, 0).s);
    return word;
}

void text_ranges(struct screen *screen, const json_t *report, size_t top)
{
    const json_t *ranges = json_object_get(json_object_get(report, NAME(time)), NAME(ranges));
    if (!json_array_size(ranges))
        return;
    screen_heading(screen, "Regions");
    say_range(screen, INK_FAINT, (const char *const[]){"time", "busy", "idle", "name"});
    for (size_t i = 0; i < json_array_size(ranges) && i < top; i++) {
        const json_t *range = json_array_get(ranges, i);
        say_range(screen, INK_PLAIN,
                  (const char *const[]){word_duration(member_count(range, NAME(wall_ns))).s,
                                        busy_percent(range).s,
                                        word_duration(member_count(range, NAME(idle_ns))).s,
                                        member_string(range, NAME(name))});
    }
    text_rest(screen, json_array_size(ranges), top);
}

static void say_graph(struct screen *screen, const json_t *graph)
{
    const char *program = member_string(graph, NAME(program));
    uint64_t launches = member_count(graph, NAME(launches));
    uint64_t ns = member_count(graph, NAME(gpu_ns));
    screen_say(screen, INK_PLAIN, INDENT, "  graph %" PRId64 "%s%s: %s, %s, ",
               member_int(graph, NAME(id)), *program ? " of " : "", program,
               word_count(member_count(graph, NAME(kernels)), "kernel", "kernels").s,
               word_count(launches, "launch", "launches").s);
    if (member_known(graph, NAME(gpu_ns)) && launches)
        screen_say(screen, INK_PLAIN, INDENT, "%s each and %s in all",
                   word_duration(ns / launches).s, word_duration(ns).s);
    else
        screen_say(screen, INK_PLAIN, INDENT, "not timed");
    screen_end_line(screen);
}

void text_graphs(struct screen *screen, const json_t *report, size_t top)
{
    const json_t *graphs = json_object_get(report, NAME(graphs));
    if (json_array_size(graphs))
        screen_heading(screen, "Graphs");
    for (size_t i = 0; i < json_array_size(graphs) && i < top; i++)
        say_graph(screen, json_array_get(graphs, i));
    text_rest(screen, json_array_size(graphs), top);
}

void text_probes(struct screen *screen, const json_t *report)
{
    const json_t *probes = json_object_get(report, NAME(probes));
    uint64_t elapsed_ns = 0;
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(processes)), i, row)
        elapsed_ns += member_count(row, NAME(elapsed_ns));
    if (!json_array_size(probes) || !elapsed_ns)
        return;
    screen_heading(screen, "What warplint's own measuring took from the program");
    for (int probe = 0; probe < PROBE_COUNT; probe++)
        json_array_foreach (probes, i, row) {
            uint64_t ns = member_count(row, NAME(ns));
            if (strcmp(member_string(row, NAME(name)), probe_name(probe)->name) != 0)
                continue;
            screen_say(screen, INK_PLAIN, INDENT, "  %s%%, %s: %s",
                       word_decimal(100 * share_of(ns, elapsed_ns), 2).s, word_duration(ns).s,
                       probe_name(probe)->words);
            screen_end_line(screen);
        }
}
