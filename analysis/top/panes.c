#include "analysis/top/panes.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/formats/column_names.h"
#include "analysis/formats/finding_words.h"
#include "analysis/formats/time_phrases.h"
#include "analysis/merge/busy/sums.h"
#include "analysis/merge/ranks.h"
#include "analysis/report/fields.h"
#include "analysis/top/states.h"
#include "analysis/top/view.h"

enum {
    BAR_WIDTH = 20,
    HOST_WIDTH = 12,
};

static enum ink as_words(struct text *cell, const json_t *row, const char *key)
{
    text_add(cell, member_string(row, key));
    return INK_PLAIN;
}

static enum ink as_number(struct text *cell, const json_t *row, const char *key)
{
    text_addf(cell, "%" PRId64, member_int(row, key));
    return INK_PLAIN;
}

static enum ink as_duration(struct text *cell, const json_t *row, const char *key)
{
    text_add(cell, word_duration(member_count(row, key)).s);
    return INK_PLAIN;
}

static enum ink as_percent(struct text *cell, const json_t *row, const char *key)
{
    text_addf(cell, "%s%%", word_decimal(100 * member_fraction(row, key), 0).s);
    return INK_PLAIN;
}

static enum ink as_bar(struct text *cell, const json_t *row, const char *key)
{
    for (int i = 0; i + 0.5 <= BAR_WIDTH * member_fraction(row, key); i++)
        text_add(cell, "#");
    return strcmp(member_string(row, "kind"), "busy") == 0 ? INK_GREEN : INK_YELLOW;
}

static enum ink as_clock_time(struct text *cell, const json_t *row, const char *key)
{
    text_add(cell, word_clock_time(member_count(row, key)).s);
    return INK_PLAIN;
}

static enum ink as_rank(struct text *cell, const json_t *row, const char *key)
{
    text_add(cell, "rank ");
    return as_number(cell, row, key);
}

/* A job's hosts differ at the end of the first part of their names. */
static enum ink as_host(struct text *cell, const json_t *row, const char *key)
{
    static const char cut[] = "...";
    const char *host = member_string(row, key);
    size_t end = *host >= '0' && *host <= '9' ? strlen(host) : strcspn(host, ".");
    size_t start = end > HOST_WIDTH ? end - HOST_WIDTH + strlen(cut) : 0;
    text_add(cell, start ? cut : "");
    text_add_bytes(cell, host + start, end - start);
    return INK_PLAIN;
}

static enum ink as_state(struct text *cell, const json_t *row, const char *key)
{
    text_add(cell, states[member_int(row, key)].name);
    return states[member_int(row, key)].ink;
}

static enum ink as_severity(struct text *cell, const json_t *row, const char *key)
{
    as_words(cell, row, key);
    if (member_severity(row) == SEVERITY_NOTE)
        return INK_FAINT;
    return member_severity(row) == SEVERITY_ERROR ? INK_RED : INK_YELLOW;
}

static enum ink as_gain(struct text *cell, const json_t *row, const char *key)
{
    text_add(cell, json_is_true(json_object_get(row, NAME(gain_is_bound))) ? "up to " : "gains ");
    return as_percent(cell, row, key);
}

/* "0-3,7" while that is short. */
static enum ink as_holders(struct text *cell, const json_t *row, const char *key)
{
    enum {
        LONGEST_LIST = 7
    };
    const char *ranks = member_string(row, NAME(ranks));
    uint64_t count = member_count(row, key);
    if (*ranks && strlen(ranks) <= LONGEST_LIST)
        text_addf(cell, "%s %s", strpbrk(ranks, ",-") ? "ranks" : "rank", ranks);
    else
        text_add(cell, word_count(count, "process", *ranks ? "ranks" : "processes").s);
    return json_is_true(json_object_get(row, NAME(stands_out))) ? INK_BOLD : INK_PLAIN;
}

/* The line comes first, because a narrow screen cuts the end. */
static enum ink as_place(struct text *cell, const json_t *row, const char *key)
{
    (void)key;
    const char *place = member_string(json_object_get(row, NAME(site)), NAME(place));
    text_addf(cell, "%s%s", base_name(place), *place ? " " : "");
    if (member_known(row, NAME(kernel)) || !member_known(row, NAME(cause)))
        add_subject(cell, row);
    else
        text_addf(cell, "(%s)", member_string(row, NAME(cause)));
    return INK_PLAIN;
}

static enum ink as_line(struct text *cell, const json_t *row, const char *key)
{
    text_add(cell, base_name(member_string(row, key)));
    if (member_count(row, NAME(line)))
        text_addf(cell, ":%" PRIu64 " in %s", member_count(row, NAME(line)),
                  member_string(row, NAME(function)));
    text_addf(cell, " (%s)", member_string(row, NAME(cause)));
    return INK_PLAIN;
}

static enum ink as_operator(struct text *cell, const json_t *row, const char *key)
{
    enum {
        NAME_WIDTH = 32
    };
    const char *line = line_of_operator(json_object_get(row, "chief"));
    text_addf(cell, "%s%s%s", name_for_column(member_string(row, key), NAME_WIDTH).s,
              *line ? " at " : "", line);
    return INK_PLAIN;
}

static enum ink as_cause(struct text *cell, const json_t *row, const char *key)
{
    const char *words = member_string(row, "words");
    text_addf(cell, "%s%s%s", member_string(row, key), *words ? ": " : "", words);
    return INK_PLAIN;
}

/* Why it is not running, or else the largest part of its time. */
static enum ink as_news(struct text *cell, const json_t *rank, const char *key)
{
    (void)key;
    if (state_in(rank) != STATE_RUNNING)
        return as_words(cell, rank, "seen");
    json_t *causes = causes_of(json_object_get(rank, NAME(time)));
    size_t first_idle = strcmp(member_string(json_array_get(causes, 0), "kind"), "busy") == 0;
    const json_t *cause = json_array_get(causes, first_idle);
    if (cause) {
        as_percent(cell, cause, "share");
        text_add(cell, " ");
        as_cause(cell, cause, "kind");
    }
    text_add(cell, member_known(rank, NAME(time)) ? "" : "no account of its time");
    json_decref(causes);
    return INK_PLAIN;
}

static const struct column cause_columns[] = {
    {NULL, "share", 5, as_percent},
    {NULL, "share", -BAR_WIDTH, as_bar},
    {NULL, "kind", 0, as_cause},
    {0},
};

static const struct column line_columns[] = {
    {NULL, "share", 5, as_percent},
    {NULL, "share", -BAR_WIDTH, as_bar},
    {NULL, "file", 0, as_line},
    {0},
};

static const struct column operator_columns[] = {
    {NULL, "share", 5, as_percent},
    {NULL, "share", -BAR_WIDTH, as_bar},
    {NULL, "name", 0, as_operator},
    {0},
};

static const struct column finding_columns[] = {
    {NULL, "severity", -7, as_severity},
    {NULL, "rule", -22, as_words},
    {NULL, "gain_share", -10, as_gain},
    {NULL, "process_count", -13, as_holders, .least_screen = 80},
    {NULL, NULL, 0, as_place},
    {0},
};

static const struct column stall_columns[] = {
    {NULL, "epoch_ns", -19, as_clock_time},
    {NULL, "ns", 8, as_duration},
    {NULL, "rank", -10, as_rank},
    {NULL, NULL, 0, as_place},
    {0},
};

static const struct column rank_columns[] = {
    {"rank", "rank", 5, as_number},
    {"state", "state", -7, as_state},
    {"step", "step_ns", 8, as_duration, .most_first = true},
    {"busy", "busy_share", 4, as_percent},
    {"comm", "exposed_share", 4, as_percent, .least_screen = 120, .most_first = true},
    {"MFU", "mfu", 4, as_percent, .least_screen = 80},
    {"warn", "warnings", 4, as_number, .least_screen = 100, .most_first = true},
    {"host", "host", -HOST_WIDTH, as_host, .least_screen = 80},
    {"pid", "pid", 7, as_number, .least_screen = 100},
    {"job", "job", -12, as_words, .least_screen = 120},
    {"now", NULL, 0, as_news},
    {0},
};

const struct pane panes[PANE_COUNT] = {
    [PANE_CAUSES] = {"Where the time goes now", "causes", cause_columns, 2},
    [PANE_LINES] = {"Where the host is while the GPU idles", "lines", line_columns, 1},
    [PANE_OPERATORS] = {"What the GPU is busy with", "busy_with", operator_columns, 1},
    [PANE_FINDINGS] = {"Findings", "findings", finding_columns, 2},
    [PANE_STALLS] = {"Latest stalls", "stalls", stall_columns, 1},
    [PANE_RANKS] = {"Ranks", "processes", rank_columns, 4},
};

/* array_sort passes nothing else to its order, and only one thread sorts ranks. */
static struct {
    const char *key;
    int direction;
} sorting;

static int in_column_order(const json_t *a, const json_t *b)
{
    const char *key = sorting.key;
    int order = ORDER(member_known(b, key), member_known(a, key));
    if (!order)
        order = sorting.direction * (json_is_string(json_object_get(a, key))
                                         ? strverscmp(member_string(a, key), member_string(b, key))
                                         : ORDER(member_real(a, key), member_real(b, key)));
    return order ? order : process_order(a, b);
}

void ranks_sort(json_t *ranks, const struct column *column, bool is_reversed)
{
    sorting.key = column->key;
    sorting.direction = column->most_first == is_reversed ? 1 : -1;
    array_sort(ranks, in_column_order);
}
