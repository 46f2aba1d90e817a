#include "analysis/formats/sarif/results.h"

#include <inttypes.h>

#include "analysis/formats/finding_words.h"
#include "analysis/formats/sarif/fingerprints.h"
#include "analysis/formats/sarif/messages.h"
#include "analysis/formats/screen.h"
#include "analysis/formats/source/mentions.h"
#include "analysis/formats/time_phrases.h"
#include "analysis/report/fields.h"
#include "analysis/time/units.h"

static json_t *location_of(const struct source *source, uint64_t line)
{
    const char *path = source->path ? source->path : source->recorded;
    json_t *artifact = json_pack("{so}", "uri", uri_of(source->relative ? source->relative : path));
    if (source->relative)
        set_string(artifact, "uriBaseId", "%SRCROOT%");
    json_t *physical = json_pack("{so}", "artifactLocation", artifact);
    if (line)
        json_object_set_new(physical, "region",
                            json_pack("{sI}", "startLine", (json_int_t)shorter(line, INT32_MAX)));
    return json_pack("{so}", "physicalLocation", physical);
}

/* A review can show only a line of the repository. NULL if the finding has no line at all. */
static const struct mention *main_mention(struct sources *sources, const struct mentions *all)
{
    for (size_t i = 0; i < all->count; i++)
        if (source_of_mention(sources, &all->items[i])->relative)
            return &all->items[i];
    return all->count ? all->items : NULL;
}

static const char *binary_of(const json_t *finding, const char *program)
{
    const json_t *site = json_object_get(finding, NAME(site));
    const char *library = member_string(
        site, member_known(site, NAME(function_library)) ? "function_library" : "library");
    return *library ? library : program;
}

/* A viewer with little room shows only the first sentence. */
static void add_words(struct message *message, const json_t *finding)
{
    struct text line = {0};
    add_subject(&line, finding);
    text_addf(&line, "%s%s.", line.length ? ": " : "", member_string(finding, NAME(message)));
    message_add(message, "", or_exit(line.data));
    message_add(message, "cost: ", member_string(finding, NAME(cost)));
    message_add(message, "fix: ", member_string(finding, NAME(fix)));
    message_add(message, "gain: ", phrase_gain(finding).s);
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(finding, NAME(suspects)), i, row)
        message_add(message, "suspect: ", short_name_of(member_string(row, NAME(kernel))).s);
    json_array_foreach (json_object_get(finding, NAME(places)), i, row)
        if (!member_known(row, NAME(site)))
            message_add(message, "", member_string(row, NAME(words)));
    message_add(message,
                "region: ", member_string(json_object_get(finding, NAME(site)), NAME(range)));
    line.length = 0;
    /* What `inspect` finds has never run. */
    if (member_known(finding, NAME(time_ns)) || member_known(finding, NAME(processes)))
        add_occurrences(&line, finding);
    message_add(message, "", line.length ? line.data : "");
    text_free(&line);
}

static void add_missing_line(struct message *message, const json_t *site)
{
    message_add(message, "in: ", member_string(site, NAME(place)));
    message_add(message, "no source line: ", member_string(site, NAME(unresolved)));
}

/* GitHub shows one of these only if the message links to it. */
static void add_related(json_t *result, struct message *message, struct sources *sources,
                        const struct mention *mention)
{
    json_t *related = member_array(result, "relatedLocations");
    json_t *location = location_of(source_of_mention(sources, mention), mention->line);
    json_array_append_new(related, location);
    set_int(location, "id", (int64_t)json_array_size(related));
    json_object_set_new(location, "message", message_of(mention->role));
    struct text words = {0};
    text_addf(&words, "%s, at %s:%" PRIu64, mention->role, base_name(mention->file), mention->line);
    message_link(message, or_exit(words.data), json_array_size(related));
    text_free(&words);
}

static void add_kernel(json_t *location, const json_t *finding)
{
    if (member_known(finding, NAME(kernel)))
        json_object_set_new(location, "logicalLocations",
                            json_pack("[{ss sO sO*}]", "kind", "function", "fullyQualifiedName",
                                      json_object_get(finding, NAME(kernel)), "decoratedName",
                                      member_known(finding, NAME(symbol))
                                          ? json_object_get(finding, NAME(symbol))
                                          : NULL));
}

static json_t *properties_of(const json_t *finding)
{
    static const char *const copied[] = {"count", "gain_ns", "gain_share", "gain_is_bound",
                                         "ranks"};
    json_t *properties = json_object();
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        if (member_known(finding, copied[i]))
            json_object_set(properties, copied[i], json_object_get(finding, copied[i]));
    return properties;
}

json_t *result_of(struct sources *sources, const json_t *finding, const char *program, json_t *seen)
{
    json_t *result = json_pack("{ss ss}", "ruleId", member_string(finding, NAME(rule)), "level",
                               severity_name(member_severity(finding)));
    if (member_rule(finding))
        set_int(result, "ruleIndex", (int64_t)rule_number(member_rule(finding)));
    struct mentions mentions = mentions_of(finding);
    const struct mention *chosen = main_mention(sources, &mentions);
    struct source *source = chosen ? source_of_mention(sources, chosen)
                                   : source_find(sources, binary_of(finding, program));
    uint64_t line = chosen ? chosen->line : 0;
    json_t *location = location_of(source, line);
    add_kernel(location, finding);
    json_array_append_new(member_array(result, "locations"), location);

    struct message message = {0};
    add_words(&message, finding);
    if (!chosen)
        add_missing_line(&message, json_object_get(finding, NAME(site)));
    for (size_t i = 0; i < mentions.count; i++)
        if (&mentions.items[i] != chosen)
            add_related(result, &message, sources, &mentions.items[i]);
    json_object_set_new(result, "message", message_finish(&message));
    json_object_set_new(result, "partialFingerprints",
                        fingerprints_of(finding, source, line, seen));
    json_object_set_new(result, "properties", properties_of(finding));
    return result;
}
