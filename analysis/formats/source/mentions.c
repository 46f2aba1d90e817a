#include "analysis/formats/source/mentions.h"

#include "analysis/formats/time_phrases.h"
#include "analysis/report/fields.h"

static void add(struct mentions *all, struct mention one)
{
    if (!*one.file || !one.line || all->count == MOST_MENTIONS)
        return;
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].line == one.line && strcmp(all->items[i].file, one.file) == 0)
            return;
    all->items[all->count++] = one;
}

static void add_site(struct mentions *all, const json_t *row, const char *key, const char *role)
{
    const json_t *site = json_object_get(row, key);
    add(all, (struct mention){member_string(site, NAME(python_file)),
                              member_count(site, NAME(python_line)), "", role});
    add(all, (struct mention){
                 member_string(site, NAME(source_file)), member_count(site, NAME(source_line)),
                 member_string(site, NAME(source_folder)),
                 member_known(site, NAME(python_file)) ? "the native code behind it" : role});
}

struct mentions mentions_of(const json_t *finding)
{
    struct mentions all = {0};
    add(&all, (struct mention){member_string(finding, NAME(file)),
                               member_count(finding, NAME(line)), "", "the kernel"});
    if (has_two_places(finding)) {
        add_site(&all, finding, "to", "the first call after the host's work");
        add_site(&all, finding, "from", "the last call before the host's work");
    }
    add_site(&all, finding, "site",
             member_known(finding, NAME(kernel)) ? "the launch"
             : *call_of_finding(finding)         ? "the call"
                                                 : "the host's work");
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(finding, NAME(places)), i, row)
        add_site(&all, row, "site", member_string(row, NAME(words)));
    json_array_foreach (json_object_get(finding, NAME(suspects)), i, row)
        add_site(&all, row, "site", "the launch of a suspect");
    return all;
}

struct source *source_of_mention(struct sources *sources, const struct mention *mention)
{
    struct text path = {0};
    text_addf(&path, "%s%s%s", mention->folder, *mention->folder ? "/" : "", mention->file);
    struct source *source = source_find(sources, or_exit(path.data));
    text_free(&path);
    return source;
}
