/* Text that fits a terminal. Whatever passes through here is made safe for one. */
#pragma once

#include "analysis/base/text.h"

struct screen {
    struct text out;
    int width, height;
    bool is_brief; /* a report is to fit the height */
    bool colour;
    bool notes_in_full;
    const char *source_root; /* NULL unless the user named one */
    int column;
    /* Of the line's last word, which may come in pieces and moves down as a whole. */
    size_t word_start;
    int word_column;
};

enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_FAINT,
    INK_RED,
    INK_YELLOW,
    INK_GREEN,
};

/* For all later screens: "auto", "always" or "never". False for any other word. */
bool screen_choose_colour(const char *when);
/* True of a terminal that understands escape sequences. */
bool is_able_terminal(int descriptor);
/* Size and colour as suit `descriptor`, COLUMNS, LINES, TERM and NO_COLOR. */
struct screen screen_for(int descriptor);
/* Adds words to the line, breaking it between words and going on at column `indent`. */
void screen_say(struct screen *screen, enum ink ink, int indent, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* A space and `words`, padded or cut to `width`. As in printf, a negative width aligns left. */
void screen_cell(struct screen *screen, enum ink ink, int width, const char *words);
void screen_end_line(struct screen *screen);
/* How many have been ended. */
int screen_lines(const struct screen *screen);
void screen_heading(struct screen *screen, const char *heading);

/* "and 3 more", if `count` rows were cut to `top`. */
void text_rest(struct screen *screen, size_t count, size_t top);

struct short_name {
    char s[400];
};

struct short_name short_name_of(const char *name);
/* For a table: a name that is wider than `width` loses its namespaces, which say the least. */
struct short_name short_name_within(const char *name, int width);
