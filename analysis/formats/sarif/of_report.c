#include <inttypes.h>

#include "analysis/formats/finding_words.h"
#include "analysis/formats/formats.h"
#include "analysis/formats/sarif/sarif.h"
#include "analysis/merge/load.h"

/* A framework's kernels bring dozens of notes, and no change under review can remove one. */
static json_t *worth_a_review(const json_t *findings, bool notes_in_full, json_t *left_out)
{
    json_t *kept = json_array();
    size_t i;
    json_t *finding;
    json_array_foreach (findings, i, finding)
        if (notes_in_full || member_severity(finding) > SEVERITY_NOTE ||
            !member_known(finding, "owner"))
            json_array_append(kept, finding);
    size_t folded = json_array_size(findings) - json_array_size(kept);
    if (folded)
        json_array_append_new(left_out,
                              json_sprintf("%s about libraries' kernels, shown with --notes full",
                                           word_count(folded, "note", "notes").s));
    return kept;
}

void format_sarif(struct screen *screen, json_t *report, size_t top)
{
    (void)top;
    json_t *left_out = json_array();
    size_t i;
    json_t *line;
    json_array_foreach (json_object_get(report, "suppressions"), i, line)
        if (member_count(line, "hits"))
            json_array_append_new(
                left_out, json_sprintf("%s of the suppression %s",
                                       word_count(member_count(line, "hits"), "hit", "hits").s,
                                       member_string(line, "text")));
    json_t *findings =
        worth_a_review(json_object_get(report, "findings"), screen->notes_in_full, left_out);
    json_t *not_checked = not_checked_in(report);
    const char *program =
        member_string(json_array_get(json_object_get(report, "processes"), 0), "program");
    bool is_whole =
        !merged_blindness(report) && !json_array_size(json_object_get(report, "unreadable"));
    sarif_write(&screen->out, &(struct sarif){findings, not_checked, left_out, is_whole,
                                              *program ? program : "unknown", screen->source_root});
    json_decref(not_checked);
    json_decref(findings);
    json_decref(left_out);
}
