#include "analysis/formats/formats.h"
#include "analysis/formats/ranks/phrases.h"

enum {
    INDENT = 6
};

void text_communication(struct screen *screen, const json_t *report, size_t top)
{
    struct phrase shares = phrase_communication(report);
    json_t *rows = joined_collectives(report);
    if (*shares.s || json_array_size(rows))
        screen_heading(screen, "Communication");
    if (*shares.s) {
        screen_say(screen, INK_PLAIN, INDENT, "  %s", shares.s);
        screen_end_line(screen);
    }
    for (size_t i = 0; i < json_array_size(rows) && i < top; i++) {
        screen_say(screen, INK_PLAIN, INDENT, "  %s", phrase_collective(json_array_get(rows, i)).s);
        screen_end_line(screen);
    }
    text_rest(screen, json_array_size(rows), top);
    json_decref(rows);
}
