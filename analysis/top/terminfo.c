#include "analysis/top/terminfo.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/merge/read.h"

enum {
    HEADER_BYTES = 12, /* of a compiled entry; its names follow */
    MOST_ENTRY_BYTES = 32768,
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool read_entry(const char *folder, const char *terminal, struct text *entry)
{
    struct text path = {0};
    struct text why = {0};
    text_addf(&path, "%s/%c/%s", folder, *terminal, terminal);
    bool is_read = file_read_whole(or_exit(path.data), MOST_ENTRY_BYTES, entry, &why);
    text_free(&path);
    text_free(&why);
    return is_read;
}

/* In the order in which ncurses searches. */
static bool find_entry(const char *terminal, struct text *entry)
{
    struct text folders = {0};
    text_addf(&folders, "%s:%s/.terminfo:%s:/etc/terminfo:/lib/terminfo:/usr/share/terminfo",
              setting("TERMINFO"), setting("HOME"), setting("TERMINFO_DIRS"));
    char *rest = NULL;
    const char *folder = strtok_r(or_exit(folders.data), ":", &rest);
    while (folder && !read_entry(folder, terminal, entry))
        folder = strtok_r(NULL, ":", &rest);
    bool is_found = folder;
    text_free(&folders);
    return is_found;
}

/* ncurses takes it only under a name that it holds, which that of a copied file is not. */
static void hand_over(struct text *entry)
{
    struct text value = {0};
    text_add(&value, "hex:");
    for (size_t i = 0; i < entry->length; i++)
        text_addf(&value, "%02X", (unsigned char)entry->data[i]);
    setenv("TERMINFO", or_exit(value.data), 1);
    text_free(&value);
    char *names = entry->data + HEADER_BYTES;
    names[strcspn(names, "|")] = '\0';
    setenv("TERM", names, 1);
}

bool terminfo_offer(const char *terminal)
{
    struct text entry = {0};
    bool is_found = *terminal && !strchr(terminal, '/') && find_entry(terminal, &entry) &&
                    entry.length > HEADER_BYTES;
    if (is_found)
        hand_over(&entry);
    text_free(&entry);
    return is_found;
}
