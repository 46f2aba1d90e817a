#include <inttypes.h>
#include <string.h>

#include "analysis/formats/column_names.h"
#include "analysis/formats/finding_words.h"
#include "analysis/formats/formats.h"
#include "analysis/formats/source/excerpts.h"
#include "analysis/formats/time_phrases.h"
#include "analysis/merge/load.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"
#include "analysis/report/time_words.h"
#include "analysis/run/kernels/owners.h"

enum {
    INDENT = 4,
    MOST_RANK_CHARACTERS = 60,
    MOST_FURTHER_WARNINGS = 6,
    /* However little room there is. */
    MOST_ERRORS_SHOWN = 10,
};

static const char *place_at(const json_t *finding, const char *key)
{
    return member_string(json_object_get(finding, key), NAME(place));
}

static void say_place(struct screen *screen, const json_t *finding)
{
    const json_t *site = json_object_get(finding, NAME(site));
    if (has_two_places(finding)) {
        screen_say(screen, INK_PLAIN, INDENT, " before %s, since the call at %s",
                   place_at(finding, "to"), place_at(finding, "from"));
        return;
    }
    if (!*member_string(site, NAME(place)))
        return;
    bool has_line = member_known(site, NAME(python_file)) || member_known(site, NAME(source_file));
    screen_say(screen, INK_PLAIN, INDENT, " %s %s", has_line ? "at" : "in",
               member_string(site, NAME(place)));
}

void text_finding_title(struct screen *screen, const json_t *finding)
{
    static const enum ink inks[] = {
        [SEVERITY_NOTE] = INK_FAINT, [SEVERITY_WARNING] = INK_YELLOW, [SEVERITY_ERROR] = INK_RED};
    screen_say(screen, inks[member_severity(finding)], INDENT,
               "%s:", member_string(finding, NAME(severity)));
    screen_say(screen, INK_BOLD, INDENT, " %s", member_string(finding, NAME(rule)));
    struct text subject = {0};
    add_subject(&subject, finding);
    if (subject.length)
        screen_say(screen, INK_PLAIN, INDENT, ": %s", subject.data);
    text_free(&subject);
    say_place(screen, finding);
}

static void say_part(struct screen *screen, const char *label, const char *words)
{
    if (!*words)
        return;
    screen_say(screen, INK_PLAIN, INDENT, "  %s%s", label, words);
    screen_end_line(screen);
}

static void say_who(struct screen *screen, const json_t *finding, size_t processes)
{
    uint64_t count = member_count(finding, NAME(process_count));
    const char *ranks = member_string(finding, NAME(ranks));
    bool odd = json_is_true(json_object_get(finding, NAME(stands_out)));
    if (*ranks && strlen(ranks) <= MOST_RANK_CHARACTERS)
        screen_say(screen, odd ? INK_BOLD : INK_PLAIN, INDENT, ", %sin %s %s", odd ? "only " : "",
                   strpbrk(ranks, ",-") ? "ranks" : "rank", ranks);
    else if (count && processes > 1)
        screen_say(screen, INK_PLAIN, INDENT, ", in %" PRIu64 " of %zu processes", count,
                   processes);
    if (member_count(finding, NAME(milder_in)))
        screen_say(screen, INK_PLAIN, INDENT, " (milder in %" PRIu64 " more)",
                   member_count(finding, NAME(milder_in)));
}

static void say_site(struct screen *screen, const json_t *site)
{
    if (member_known(site, NAME(python_file)) && member_known(site, NAME(source_file))) {
        screen_say(screen, INK_PLAIN, INDENT, "  through: %s:%" PRId64,
                   member_string(site, NAME(source_file)), member_int(site, NAME(source_line)));
        screen_end_line(screen);
    }
    say_part(screen, "region: ", member_string(site, NAME(range)));
    if (!member_known(site, NAME(python_file)))
        say_part(screen, "no source line: ", member_string(site, NAME(unresolved)));
}

static void say_suspect(struct screen *screen, const json_t *suspect)
{
    screen_say(
        screen, INK_PLAIN, INDENT, "  suspect: stream %" PRIu64 ": %s <<<%s, %s>>>",
        member_count(suspect, NAME(stream)), short_name_of(member_string(suspect, NAME(kernel))).s,
        dim_word(member_dim(suspect, NAME(grid))).s, dim_word(member_dim(suspect, NAME(block))).s);
    say_place(screen, suspect);
    if (member_count(suspect, NAME(launches)) > 1)
        screen_say(screen, INK_PLAIN, INDENT, ", %" PRIu64 " launches",
                   member_count(suspect, NAME(launches)));
    if (json_is_true(json_object_get(suspect, NAME(in_graph))))
        screen_say(screen, INK_PLAIN, INDENT, ", in a graph");
    screen_end_line(screen);
    say_part(screen, "  arguments: ", member_string(suspect, NAME(arguments)));
}

static void say_details(struct screen *screen, const json_t *finding)
{
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(finding, NAME(suspects)), i, row)
        say_suspect(screen, row);
    json_array_foreach (json_object_get(finding, NAME(places)), i, row) {
        screen_say(screen, INK_PLAIN, INDENT, "  %s%s", member_string(row, NAME(words)),
                   member_known(row, NAME(site)) ? "," : "");
        say_place(screen, row);
        screen_end_line(screen);
    }
}

static void say_source(struct screen *screen, const json_t *finding, const json_t *report)
{
    json_t *line = line_of_source(finding, report, screen->source_root);
    const char *text = json_string_value(line);
    if (text) {
        screen_say(screen, INK_FAINT, INDENT, "  |");
        screen_cell(screen, INK_PLAIN, screen->column + 1 - screen->width,
                    text + strspn(text, " "));
        screen_end_line(screen);
    }
    json_decref(line);
}

static void say_gain_a_step(struct screen *screen, const json_t *finding, uint64_t ns)
{
    bool is_bound = json_is_true(json_object_get(finding, NAME(gain_is_bound)));
    screen_say(screen, INK_PLAIN, INDENT, "%s %s a step%s", is_bound ? "up to" : "about",
               word_duration(ns).s, is_bound ? " (modelled)" : "");
}

static void say_extent(struct screen *screen, const json_t *finding, const json_t *report)
{
    uint64_t step_gain_ns = gain_a_step(finding, json_object_get(report, NAME(time)));
    if (screen->is_brief && member_count(finding, NAME(gain_ns))) {
        screen_say(screen, INK_PLAIN, INDENT, "  gain: ");
        if (step_gain_ns && !member_known(finding, NAME(upfront_ns)))
            say_gain_a_step(screen, finding, step_gain_ns);
        else
            screen_say(screen, INK_PLAIN, INDENT, "%s", phrase_gain(finding).s);
    }
    screen_say(screen, INK_PLAIN, INDENT, "%s seen %s", screen->column ? ";" : " ",
               word_count(member_count(finding, NAME(count)), "time", "times").s);
    say_who(screen, finding, json_array_size(json_object_get(report, NAME(processes))));
    /* Without an account there are no gains, and this is the nearest thing. */
    if (member_count(finding, NAME(time_ns)) && !member_known(report, NAME(time)) &&
        !member_count(finding, NAME(gain_ns)))
        screen_say(screen, INK_PLAIN, INDENT, "; about %s at stake",
                   word_duration(member_count(finding, NAME(time_ns))).s);
    screen_end_line(screen);
}

static void say_finding(struct screen *screen, const json_t *finding, const json_t *report)
{
    bool has_gain = member_count(finding, NAME(gain_ns));
    screen_end_line(screen);
    text_finding_title(screen, finding);
    screen_end_line(screen);
    say_source(screen, finding, report);
    say_part(screen, "", member_string(finding, NAME(message)));
    say_part(screen,
             "cost: ", screen->is_brief && has_gain ? "" : member_string(finding, NAME(cost)));
    say_part(screen, "fix: ", member_string(finding, NAME(fix)));
    say_part(screen, "gain: ", screen->is_brief ? "" : phrase_gain(finding).s);
    say_details(screen, finding);
    say_site(screen, json_object_get(finding, NAME(site)));
    say_extent(screen, finding, report);
}

/* A kernel can have notes of one rule at several of its lines. */
static struct short_name kernel_within(const json_t *note, int width)
{
    char buffer[32];
    struct text line = TEXT_IN(buffer);
    if (member_count(note, NAME(line)))
        text_addf(&line, ", line %" PRIu64, member_count(note, NAME(line)));
    struct short_name subject;
    struct text out = TEXT_IN(subject.s);
    text_add(&out, name_for_column(member_string(note, NAME(kernel)), width - (int)line.length).s);
    text_add(&out, buffer);
    return subject;
}

static struct short_name subject_within(const json_t *note, int width)
{
    if (member_known(note, NAME(kernel)))
        return kernel_within(note, width);
    const char *place = place_at(note, "site");
    struct short_name subject;
    struct text out = TEXT_IN(subject.s);
    text_add(&out, *place ? base_name(place) : member_string(note, NAME(message)));
    return subject;
}

static void say_note(struct screen *screen, const json_t *note, uint64_t whole_ns)
{
    screen_cell(screen, INK_PLAIN, 0, "");
    if (whole_ns)
        screen_cell(screen, INK_PLAIN, 4, word_gain(member_count(note, NAME(gain_ns)), whole_ns).s);
    screen_cell(screen, INK_PLAIN, -23, member_string(note, NAME(rule)));
    screen_cell(screen, INK_PLAIN, 10, word_decimal(member_real(note, NAME(count)), 0).s);
    int width = screen->width - screen->column - 1;
    screen_cell(screen, INK_PLAIN, -width, subject_within(note, width).s);
    screen_end_line(screen);
}

static void say_notes(struct screen *screen, const json_t *report, size_t first, size_t top)
{
    const json_t *findings = json_object_get(report, NAME(findings));
    uint64_t whole_ns = steady_ns_in(json_object_get(report, NAME(time)));
    size_t own = 0;
    size_t folded = 0;
    screen_heading(screen, whole_ns ? "Notes, with their gains as shares of the run" : "Notes");
    for (size_t i = first; i < json_array_size(findings); i++) {
        if (member_known(json_array_get(findings, i), NAME(owner)))
            folded++;
        else if (own++ < top)
            say_note(screen, json_array_get(findings, i), whole_ns);
    }
    text_rest(screen, own, top);
    if (!folded)
        return;
    screen_say(screen, INK_FAINT, INDENT, "  %s about libraries' kernels, shown with --notes full",
               word_count(folded, "note is", "notes are").s);
    screen_end_line(screen);
}

/* The rows of notes serve for warnings too. */
static void say_further_warnings(struct screen *screen, const json_t *report, size_t first,
                                 size_t end)
{
    uint64_t whole_ns = steady_ns_in(json_object_get(report, NAME(time)));
    if (first < end)
        screen_heading(screen, whole_ns ? "Further warnings, with their gains as shares of the run"
                                        : "Further warnings");
    for (size_t i = first; i < end && i < first + MOST_FURTHER_WARNINGS; i++)
        say_note(screen, json_array_get(json_object_get(report, NAME(findings)), i), whole_ns);
    text_rest(screen, between(first, end), MOST_FURTHER_WARNINGS);
}

void text_findings(struct screen *screen, const json_t *report, size_t top)
{
    const json_t *findings = json_object_get(report, NAME(findings));
    size_t notes = screen->notes_in_full ? 0 : merged_count_findings(report, SEVERITY_NOTE);
    size_t grave = json_array_size(findings) - notes;
    size_t errors = merged_count_findings(report, SEVERITY_ERROR);
    size_t shown =
        shorter(grave, screen->is_brief ? longer(top, shorter(errors, MOST_ERRORS_SHOWN)) : top);
    for (size_t i = 0; i < shown; i++)
        say_finding(screen, json_array_get(findings, i), report);
    if (screen->is_brief && shown >= errors)
        say_further_warnings(screen, report, shown, grave);
    else
        text_rest(screen, grave, shown);
}

void text_notes(struct screen *screen, const json_t *report, size_t top)
{
    size_t notes = screen->notes_in_full ? 0 : merged_count_findings(report, SEVERITY_NOTE);
    if (notes && top)
        say_notes(screen, report, json_array_size(json_object_get(report, NAME(findings))) - notes,
                  top);
}
