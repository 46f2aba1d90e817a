/*
 * Kernels are matched by name: a symbol changes with the parameters, and in an anonymous namespace
 * with every build. An autotuner gives one name many kernels and runs each for as long as it
 * likes, so only their extremes and their set of configurations are compared, never their counts.
 */
#include <string.h>

#include "analysis/diff/diff.h"
#include "analysis/merge/load.h"
#include "analysis/merge/suppress.h"
#include "analysis/report/fields.h"

#define OCCUPANCY_RULE "low-occupancy"

/* Whoever suppresses `rule` for a kernel has accepted its use of the resource. */
static const struct {
    const char *field, *what, *rule;
} resources[] = {{"registers", "registers", OCCUPANCY_RULE},
                 {"local_bytes", "local bytes", "local-memory"}};

static void keep_most(json_t *summary, const char *field, int64_t value)
{
    if (!member_known(summary, field) || value > member_int(summary, field))
        set_int(summary, field, value);
}

static void add_configuration(json_t *summary, const json_t *kernel, const json_t *configuration)
{
    json_object_set_new(json_object_get(summary, "blocks"),
                        dim_word(member_dim(configuration, NAME(block))).s, json_true());
    keep_most(summary, "shared",
              (int64_t)(member_count(kernel, NAME(static_shared_bytes)) +
                        member_count(configuration, NAME(dynamic_shared_bytes))));
    if (member_known(configuration, NAME(occupancy)) &&
        (!member_known(summary, NAME(occupancy)) ||
         member_real(configuration, NAME(occupancy)) < member_real(summary, NAME(occupancy))))
        json_object_set_new(summary, "occupancy",
                            json_real(member_real(configuration, NAME(occupancy))));
}

static json_t *summarise(const json_t *report)
{
    json_t *summaries = json_object();
    size_t i;
    json_t *kernel;
    json_array_foreach (json_object_get(report, NAME(kernels)), i, kernel) {
        const char *name = member_string(kernel, NAME(name));
        if (!json_object_get(summaries, name))
            json_object_set_new(summaries, name, json_pack("{s{} sO}", "blocks", "first", kernel));
        json_t *summary = json_object_get(summaries, name);
        for (size_t j = 0; j < COUNT_OF(resources); j++)
            keep_most(summary, resources[j].field, member_int(kernel, resources[j].field));
        const json_t *configurations = json_object_get(kernel, NAME(configurations));
        for (size_t j = 0; j < json_array_size(configurations); j++)
            add_configuration(summary, kernel, json_array_get(configurations, j));
    }
    return summaries;
}

static json_t *blocks_in_words(const json_t *summary)
{
    struct text words = {0};
    const char *block;
    json_t *value;
    json_object_foreach (json_object_get(summary, "blocks"), block, value)
        text_addf(&words, "%s%s", words.length ? " or " : "", block);
    json_t *string = value_string(words.data);
    text_free(&words);
    return string;
}

struct pair {
    const struct comparison *comparison;
    const char *name;
    const json_t *old, *new;
    const struct suppressions *accepted;
};

static const char *worse_unless_accepted(const struct pair *pair, const char *rule)
{
    return json_object_get(pair->comparison->excused, pair->name) ||
                   is_suppressed_for_kernel(pair->accepted, rule,
                                            json_object_get(pair->new, "first"))
               ? CHANGED
               : WORSE;
}

/* `if_more` and `if_less` are the lists that a rise and a fall go to. */
static void compare(const struct pair *pair, const char *field, const char *what,
                    const char *if_more, const char *if_less)
{
    json_t *old = json_object_get(pair->old, field);
    json_t *new = json_object_get(pair->new, field);
    int order = ORDER(json_number_value(new), json_number_value(old));
    if (old && new &&order)
        set_string(diff_add(pair->comparison, order > 0 ? if_more : if_less, what, json_incref(old),
                            json_incref(new)),
                   "kernel", pair->name);
}

static void compare_kernel(const struct pair *pair)
{
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        compare(pair, resources[i].field, resources[i].what,
                worse_unless_accepted(pair, resources[i].rule), BETTER);
    /* A library picks its blocks from the data, which two runs of one program need not share. */
    bool own = !member_known(json_object_get(pair->new, "first"), NAME(owner));
    compare(pair, "occupancy", "occupancy", own ? BETTER : CHANGED,
            own ? worse_unless_accepted(pair, OCCUPANCY_RULE) : CHANGED);
    compare(pair, "shared", "shared bytes", CHANGED, CHANGED);
    if (!json_equal(json_object_get(pair->old, "blocks"), json_object_get(pair->new, "blocks")))
        set_string(diff_add(pair->comparison, CHANGED, "block", blocks_in_words(pair->old),
                            blocks_in_words(pair->new)),
                   "kernel", pair->name);
}

void diff_kernels(const struct comparison *comparison)
{
    json_t *old = summarise(comparison->old);
    json_t *new = summarise(comparison->new);
    /* A kernel that a saved report had no room for has neither come nor gone. */
    json_int_t cut_from_old = (json_int_t)merged_kernels_left_out(comparison->old);
    json_int_t cut_from_new = (json_int_t)merged_kernels_left_out(comparison->new);
    if (cut_from_old != cut_from_new)
        diff_add(comparison, CHANGED, "kernels left out of the file, and not compared",
                 json_integer(cut_from_old), json_integer(cut_from_new));
    struct suppressions accepted = {0};
    suppressions_of_report(&accepted, comparison->new);
    const char *name;
    json_t *summary;
    json_object_foreach (new, name, summary) {
        if (json_object_get(old, name))
            compare_kernel(
                &(struct pair){comparison, name, json_object_get(old, name), summary, &accepted});
        else if (!cut_from_old)
            set_string(diff_add(comparison, CHANGED, "new kernel", NULL, NULL), "kernel", name);
    }
    json_object_foreach (old, name, summary)
        if (!json_object_get(new, name) && !cut_from_new)
            set_string(diff_add(comparison, CHANGED, "no longer launched", NULL, NULL), "kernel",
                       name);
    suppressions_free(&accepted);
    json_decref(old);
    json_decref(new);
}
