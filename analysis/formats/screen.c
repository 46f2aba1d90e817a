#include "analysis/formats/screen.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/base/escape.h"
#include "analysis/base/memory.h"
#include "analysis/base/short_names.h"

enum {
    USUAL_WIDTH = 100,
    LEAST_WIDTH = 60,
    MOST_WIDTH = 200,
    USUAL_HEIGHT = 40,
    LEAST_HEIGHT = 24,
    MOST_HEIGHT = 100,
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static enum colour_choice {
    COLOUR_AUTO,
    COLOUR_ALWAYS,
    COLOUR_NEVER,
} colour_choice;

bool screen_choose_colour(const char *when)
{
    static const char *const words[] = {
        [COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never"};
    for (enum colour_choice choice = 0; choice < COUNT_OF(words); choice++) {
        if (strcasecmp(when, words[choice]) == 0) {
            colour_choice = choice;
            return true;
        }
    }
    return false;
}

bool is_able_terminal(int descriptor)
{
    return isatty(descriptor) && strcmp(setting("TERM"), "dumb") != 0;
}

static bool has_colour(int descriptor)
{
    if (colour_choice != COLOUR_AUTO)
        return colour_choice == COLOUR_ALWAYS;
    return is_able_terminal(descriptor) && !*setting("NO_COLOR");
}

static int size_from(const char *variable, int terminals, int usual, int least, int most)
{
    long size = strtol(setting(variable), NULL, 10);
    size = size > 0 ? size : terminals ? terminals : usual;
    return (int)(size < least ? least : size > most ? most : size);
}

struct screen screen_for(int descriptor)
{
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0)
        size = (struct winsize){0};
    return (struct screen){
        .width = size_from("COLUMNS", size.ws_col, USUAL_WIDTH, LEAST_WIDTH, MOST_WIDTH),
        .height = size_from("LINES", size.ws_row, USUAL_HEIGHT, LEAST_HEIGHT, MOST_HEIGHT),
        .colour = has_colour(descriptor),
    };
}

int screen_lines(const struct screen *screen)
{
    int lines = 0;
    for (size_t i = 0; i < screen->out.length; i++)
        lines += screen->out.data[i] == '\n';
    return lines;
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static int columns_of(const char *bytes, size_t length)
{
    int columns = 0;
    for (size_t i = 0; i < length; i++)
        columns += starts_character(bytes[i]);
    return columns;
}

static size_t bytes_for(const char *bytes, int columns)
{
    size_t length = 0;
    while (bytes[length] && (!starts_character(bytes[length]) || columns-- > 0))
        length++;
    return length;
}

static void put(struct screen *screen, const char *bytes, size_t length)
{
    text_add_bytes(&screen->out, bytes, length);
    screen->column += columns_of(bytes, length);
}

static void pad(struct screen *screen, int spaces)
{
    for (; spaces > 0; spaces--)
        put(screen, " ", 1);
}

static void switch_ink(struct screen *screen, enum ink ink, bool on)
{
    static const char *const codes[] = {
        [INK_BOLD] = "1",      [INK_FAINT] = "2",    [INK_RED] = "1;31",
        [INK_YELLOW] = "1;33", [INK_GREEN] = "1;32",
    };
    if (screen->colour && ink != INK_PLAIN)
        text_addf(&screen->out, "\033[%sm", on ? codes[ink] : "0");
}

void screen_end_line(struct screen *screen)
{
    while (screen->out.length && screen->out.data[screen->out.length - 1] == ' ')
        screen->out.length--;
    text_add(&screen->out, "\n");
    screen->column = screen->word_column = 0;
}

static void break_line(struct screen *screen, int indent)
{
    char *word = or_exit(strdup(screen->out.data + screen->word_start));
    int columns = screen->column - screen->word_column;
    screen->out.length = screen->word_start;
    screen_end_line(screen);
    pad(screen, indent);
    text_add(&screen->out, word);
    screen->column += columns;
    free(word);
}

/* A word longer than a line, such as a path, stays whole so that it can be copied or clicked. */
static void wrap(struct screen *screen, int indent, const char *words)
{
    for (size_t length; *words; words += length) {
        bool spaces = *words == ' ';
        length = spaces ? strspn(words, " ") : strcspn(words, " ");
        put(screen, words, length);
        if (spaces) {
            screen->word_start = screen->out.length;
            screen->word_column = screen->column;
        } else if (screen->column > screen->width && screen->word_column > indent) {
            break_line(screen, indent);
        }
    }
}

static struct text made_safe(const char *words)
{
    struct text safe = {0};
    text_add(&safe, "");
    escape_terminal(&safe, words);
    or_exit(safe.data);
    return safe;
}

void screen_say(struct screen *screen, enum ink ink, int indent, const char *format, ...)
{
    char words[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(words, sizeof(words), format, arguments);
    va_end(arguments);
    struct text safe = made_safe(words);
    switch_ink(screen, ink, true);
    wrap(screen, indent, safe.data);
    switch_ink(screen, ink, false);
    text_free(&safe);
}

void screen_cell(struct screen *screen, enum ink ink, int width, const char *words)
{
    static const char more[] = "...";
    struct text safe = made_safe(words);
    int room = abs(width);
    int spare = room - columns_of(safe.data, safe.length);
    pad(screen, 1 + (width > 0 && spare > 0 ? spare : 0));
    switch_ink(screen, ink, true);
    put(screen, safe.data, bytes_for(safe.data, spare < 0 ? room - (int)strlen(more) : room));
    put(screen, more, spare < 0 ? strlen(more) : 0);
    switch_ink(screen, ink, false);
    pad(screen, width < 0 ? spare : 0);
    text_free(&safe);
}

void screen_heading(struct screen *screen, const char *heading)
{
    screen_end_line(screen);
    screen_say(screen, INK_BOLD, 0, "%s", heading);
    screen_end_line(screen);
}

struct short_name short_name_within(const char *name, int width)
{
    struct short_name brief;
    struct text text = TEXT_IN(brief.s);
    name_add_within(&text, name, (size_t)width);
    return brief;
}

struct short_name short_name_of(const char *name)
{
    return short_name_within(name, SHORT_NAME);
}

void text_rest(struct screen *screen, size_t count, size_t top)
{
    if (count <= top)
        return;
    screen_say(screen, INK_FAINT, 4, "  and %zu more; --top 0 shows all", count - top);
    screen_end_line(screen);
}
