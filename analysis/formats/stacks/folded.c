/* A line for each stack, as flame graph tools read it. */
#include <inttypes.h>
#include <string.h>

#include "analysis/base/escape.h"
#include "analysis/formats/formats.h"
#include "analysis/formats/stacks/flames.h"
#include "analysis/report/fields.h"

/* A semicolon would start another frame. */
static void add_name(struct text *out, const char *name)
{
    struct text safe = {0};
    escape_terminal(&safe, name);
    for (size_t i = 0; i < safe.length; i++)
        text_add(out, safe.data[i] == ';' ? "\\x3b" : (char[]){safe.data[i], '\0'});
    text_free(&safe);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_FLAME
static void add_frames(struct text *out, const json_t *flames, const json_t *flame)
{
    if (member_count(flame, NAME(caller))) {
        add_frames(out, flames, json_array_get(flames, member_count(flame, NAME(caller))));
        text_add(out, ";");
    }
    add_name(out, member_string(flame, NAME(name)));
}

void format_folded(struct screen *screen, json_t *report, size_t top)
{
    (void)top;
    json_t *flames = flames_of(report);
    size_t i;
    json_t *flame;
    text_add(&screen->out, "");
    json_array_foreach (flames, i, flame) {
        if (!member_count(flame, NAME(ns)))
            continue;
        add_frames(&screen->out, flames, flame);
        text_addf(&screen->out, " %" PRIu64 "\n", member_count(flame, NAME(ns)));
    }
    json_decref(flames);
}
