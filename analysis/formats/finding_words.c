#include "analysis/formats/finding_words.h"

#include <inttypes.h>

#include "analysis/formats/screen.h"
#include "analysis/formats/time_phrases.h"
#include "analysis/merge/load.h"
#include "analysis/report/fields.h"

enum {
    MOST_RANK_CHARACTERS = 60
};

void add_subject(struct text *out, const json_t *finding)
{
    const json_t *site = json_object_get(finding, NAME(site));
    size_t start = out->length;
    if (member_known(finding, NAME(kernel)))
        text_add(out, short_name_of(member_string(finding, NAME(kernel))).s);
    else if (*call_of_finding(finding))
        text_add(out,
                 member_string(site, member_known(site, NAME(written_as)) ? "written_as" : "call"));
    if (member_known(finding, NAME(grid)) && member_known(finding, NAME(block)))
        text_addf(out, "%s<<<%s, %s>>>", out->length > start ? " " : "",
                  dim_word(member_dim(finding, NAME(grid))).s,
                  dim_word(member_dim(finding, NAME(block))).s);
}

void add_occurrences(struct text *out, const json_t *finding)
{
    const char *ranks = member_string(finding, NAME(ranks));
    text_addf(out, "seen %s", word_count(member_count(finding, NAME(count)), "time", "times").s);
    if (*ranks && strlen(ranks) <= MOST_RANK_CHARACTERS)
        text_addf(out, ", %sin %s %s",
                  json_is_true(json_object_get(finding, NAME(stands_out))) ? "only " : "",
                  strpbrk(ranks, ",-") ? "ranks" : "rank", ranks);
    else if (member_count(finding, NAME(process_count)) > 1)
        text_addf(out, ", in %" PRIu64 " processes", member_count(finding, NAME(process_count)));
}

static void add_suppressed(json_t *left_out, const json_t *report)
{
    size_t i;
    json_t *line;
    json_array_foreach (json_object_get(report, NAME(suppressions)), i, line)
        if (member_count(line, NAME(hits)))
            json_array_append_new(
                left_out, json_sprintf("%s of the suppression %s",
                                       word_count(member_count(line, NAME(hits)), "hit", "hits").s,
                                       member_string(line, NAME(text))));
}

/* A framework's kernels bring dozens of notes, and the user can act on none of them. */
json_t *findings_to_show(const json_t *report, bool notes_in_full, size_t most, json_t *left_out)
{
    json_t *shown = json_array();
    uint64_t folded = 0;
    uint64_t cut = 0;
    size_t i;
    json_t *finding;
    json_array_foreach (json_object_get(report, NAME(findings)), i, finding) {
        if (!notes_in_full && member_severity(finding) == SEVERITY_NOTE &&
            member_known(finding, NAME(owner)))
            folded++;
        else if (json_array_size(shown) == most)
            cut++;
        else
            json_array_append(shown, finding);
    }
    if (cut)
        json_array_append_new(left_out, json_sprintf("%s at the end of the list",
                                                     word_count(cut, "finding", "findings").s));
    if (folded)
        json_array_append_new(left_out,
                              json_sprintf("%s about libraries' kernels, shown with --notes full",
                                           word_count(folded, "note", "notes").s));
    add_suppressed(left_out, report);
    return shown;
}

json_t *not_checked_in(const json_t *report)
{
    json_t *lines = json_array();
    if (merged_blindness(report) && !merged_has_gap(report, GAP_UNSEEN))
        json_array_append_new(lines, json_string(merged_blindness(report)));
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(gaps)), i, row)
        json_array_append_new(lines,
                              json_sprintf("%s (%" PRIu64 ")", member_string(row, NAME(message)),
                                           member_count(row, NAME(count))));
    json_array_foreach (json_object_get(report, NAME(unreadable)), i, row)
        json_array_append_new(lines, json_sprintf("%s: %s", member_string(row, NAME(file)),
                                                  member_string(row, NAME(cause))));
    uint64_t unfinished = 0;
    json_array_foreach (json_object_get(report, NAME(processes)), i, row)
        unfinished += !json_is_true(json_object_get(row, NAME(complete)));
    if (unfinished)
        json_array_append_new(lines,
                              json_sprintf("the end of %s: killed, or still running",
                                           word_count(unfinished, "process", "processes").s));
    if (member_known(report, NAME(missing_ranks)))
        json_array_append_new(lines, json_sprintf("no report from rank %s",
                                                  member_string(report, NAME(missing_ranks))));
    return lines;
}
