#include "analysis/top/pages.h"

#include <inttypes.h>

#include "analysis/formats/formats.h"
#include "analysis/formats/time_phrases.h"
#include "analysis/merge/load.h"
#include "analysis/report/fields.h"
#include "analysis/top/states.h"

enum {
    INDENT = 4,
    NAME_WIDTH = 13,
};

/* A view that is not replaced, as when a file server hangs, must not pass for the present. */
void title_write(struct screen *screen, const char *job, const json_t *view)
{
    uint64_t made_at = view ? member_count(view, "made_at") : epoch_now();
    uint64_t age_ns = between(made_at, epoch_now());
    bool is_old = age_ns > LONGEST_SILENCE;
    struct word when;
    struct text out = TEXT_IN(when.s);
    if (is_old)
        text_addf(&out, "as of %s ago", word_age(age_ns).s);
    else
        text_add(&out, word_clock_time(made_at).s);
    screen_say(screen, INK_BOLD, 0, "warplint top:");
    screen_cell(screen, INK_PLAIN, screen->column + (int)out.length + 2 - screen->width, job);
    screen_cell(screen, is_old ? INK_YELLOW : INK_FAINT, (int)out.length, when.s);
    screen_end_line(screen);
}

static void say_part(struct screen *screen, const char *label, const char *words)
{
    if (!*words)
        return;
    screen_say(screen, INK_PLAIN, INDENT, "  %s%s", label, words);
    screen_end_line(screen);
}

static void say_identity(struct screen *screen, const json_t *rank)
{
    const struct state_info *state = &states[state_in(rank)];
    if (member_known(rank, NAME(rank)))
        screen_say(screen, INK_BOLD, INDENT, "rank %" PRId64 ": ", member_int(rank, NAME(rank)));
    screen_say(screen, INK_PLAIN, INDENT, "%s, pid %" PRId64 " on %s, is ",
               member_string(rank, NAME(program)), member_int(rank, NAME(pid)),
               member_string(rank, NAME(host)));
    screen_say(screen, state->ink, INDENT, "%s", state->name);
    screen_end_line(screen);
    say_part(screen, "", member_string(rank, "seen"));
    say_part(screen, "job: ", member_string(rank, NAME(job)));
    say_part(screen, "GPU: ", member_string(rank, NAME(gpu)));
    say_part(screen, "report: ", member_string(rank, NAME(file)));
}

static void say_not_checked(struct screen *screen, const json_t *report)
{
    size_t i;
    json_t *gap;
    if (json_array_size(json_object_get(report, NAME(gaps))))
        screen_heading(screen, "Not checked");
    json_array_foreach (json_object_get(report, NAME(gaps)), i, gap)
        say_part(screen, "", member_string(gap, NAME(message)));
}

static void say_rank(struct screen *screen, const json_t *rank)
{
    const json_t *report = json_object_get(rank, "report");
    screen_end_line(screen);
    say_identity(screen, rank);
    if (merged_has_account(report)) {
        screen_end_line(screen);
        text_account(screen, report, true);
    }
    text_idle_lines(screen, report, SIZE_MAX);
    text_findings(screen, report, SIZE_MAX);
    text_stalls(screen, report, SIZE_MAX);
    say_not_checked(screen, report);
}

static void say_finding(struct screen *screen, json_t *view, json_t *finding)
{
    json_t *alone = json_copy(view);
    json_object_set_new(alone, NAME(findings), json_pack("[O]", finding));
    screen->notes_in_full = true;
    text_findings(screen, alone, SIZE_MAX);
    screen_end_line(screen);
    screen_say(screen, INK_FAINT, INDENT, "`warplint explain %s` says more.",
               member_string(finding, NAME(rule)));
    screen_end_line(screen);
    json_decref(alone);
}

static void say_term(struct screen *screen, enum ink ink, const char *name, const char *meaning)
{
    screen_cell(screen, ink, -NAME_WIDTH, name);
    screen_say(screen, INK_PLAIN, NAME_WIDTH + 2, " %s", meaning);
    screen_end_line(screen);
}

static void say_help(struct screen *screen)
{
    screen_heading(screen, "Keys");
    for (const struct key *key = keys; key->act; key++)
        say_term(screen, INK_PLAIN, key->name, key->meaning);
    screen_heading(screen, "States");
    for (int state = 0; state < STATE_COUNT; state++)
        say_term(screen, states[state].ink, states[state].name, states[state].meaning);
    screen_heading(screen, "Figures");
    screen_say(screen, INK_PLAIN, 1,
               " Steps and shares of time cover the last %d s of each rank that is at work. "
               "Findings cover the whole run, and a gain is a share of the time in which its fault "
               "happens. `warn` counts a rank's warnings and errors.",
               RECENT_SECONDS);
    screen_end_line(screen);
}

void page_write(struct screen *screen, const struct cursor *cursor)
{
    json_t *row = cursor_opened(cursor);
    if (cursor->page == PAGE_HELP)
        say_help(screen);
    else if (!row)
        screen_heading(screen, "This is no longer in the reports.");
    else if (cursor->pane == PANE_RANKS)
        say_rank(screen, row);
    else
        say_finding(screen, cursor->view, row);
}
