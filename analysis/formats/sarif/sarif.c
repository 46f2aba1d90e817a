#include "analysis/formats/sarif/sarif.h"

#include "analysis/base/version.h"
#include "analysis/formats/finding_words.h"
#include "analysis/formats/formats.h"
#include "analysis/formats/rule_page.h"
#include "analysis/formats/sarif/messages.h"
#include "analysis/formats/sarif/results.h"
#include "analysis/merge/load.h"
#include "analysis/merge/losses.h"
#include "analysis/report/fields.h"

#define SCHEMA \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

enum {
    /* GitHub shows no more than these. */
    MOST_RESULTS = 5000
};

static json_t *page_of(const struct rule *rule, bool markdown)
{
    struct text page = {0};
    write_rule_page(&page, rule, markdown);
    /* The Markdown opens with a comment for those who edit the docs. */
    json_t *value = value_string(markdown ? strstr(or_exit(page.data), "# ") : page.data);
    text_free(&page);
    return value;
}

static json_t *descriptor_of(const struct rule *rule)
{
    return json_pack("{ss ss s{ss} s{ss%} s{so so}}", "id", rule->name, "name", rule->name,
                     "shortDescription", "text", rule->summary, "fullDescription", "text",
                     rule->finds, strcspn(rule->finds, "\n"), "help", "text", page_of(rule, false),
                     "markdown", page_of(rule, true));
}

static json_t *tool(void)
{
    json_t *descriptors = json_array();
    FOR_EACH_RULE (rule)
        json_array_append_new(descriptors, descriptor_of(rule));
    return json_pack("{s{ss ss so}}", "driver", "name", "warplint", "semanticVersion",
                     WARPLINT_VERSION, "rules", descriptors);
}

static void notify(json_t *notifications, const char *level, const char *label, const char *words)
{
    json_t *line = json_sprintf("%s: %s", label, words);
    json_array_append_new(notifications, json_pack("{ss so}", "level", level, "message",
                                                   message_of(json_string_value(line))));
    json_decref(line);
}

static json_t *invocation_of(const struct sarif *sarif, const json_t *left_out)
{
    json_t *notifications = json_array();
    size_t i;
    json_t *line;
    json_array_foreach (sarif->not_checked, i, line)
        notify(notifications, "warning", "not checked", json_string_value(line));
    json_array_foreach (left_out, i, line)
        notify(notifications, "note", "left out", json_string_value(line));
    return json_pack("{sb so}", "executionSuccessful", sarif->is_whole,
                     "toolExecutionNotifications", notifications);
}

static json_t *run_of(const struct sarif *sarif, struct sources *sources)
{
    json_t *results = json_array();
    json_t *seen = json_object();
    json_t *left_out = json_array();
    json_t *findings =
        findings_to_show(sarif->report, sarif->notes_in_full, MOST_RESULTS, left_out);
    size_t i;
    json_t *finding;
    json_array_foreach (findings, i, finding)
        json_array_append_new(results, result_of(sources, finding, sarif->program, seen));
    json_decref(findings);
    json_decref(seen);
    json_t *run = json_pack("{so s[o] so}", "tool", tool(), "invocations",
                            invocation_of(sarif, left_out), "results", results);
    json_decref(left_out);
    if (sources->root) {
        struct text folder = {0};
        text_addf(&folder, "%s/", sources->root);
        json_object_set_new(run, "originalUriBaseIds",
                            json_pack("{s{so}}", "%SRCROOT%", "uri", uri_of(or_exit(folder.data))));
        text_free(&folder);
    }
    return run;
}

void sarif_write(struct text *out, const struct sarif *sarif)
{
    struct sources sources = sources_open(sarif->source_root);
    json_t *log = json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs",
                            run_of(sarif, &sources));
    value_write(out, log);
    text_add(out, "\n");
    json_decref(log);
    sources_close(&sources);
}

void format_sarif(struct screen *screen, json_t *report, size_t top)
{
    (void)top;
    json_t *not_checked = not_checked_in(report);
    const char *program =
        member_string(json_array_get(json_object_get(report, NAME(processes)), 0), NAME(program));
    bool is_whole = !merged_blindness(report) && !merged_has_losses(report, SEVERITY_WARNING);
    sarif_write(&screen->out,
                &(struct sarif){report, not_checked, is_whole, *program ? program : "unknown",
                                screen->source_root, screen->notes_in_full});
    json_decref(not_checked);
}
