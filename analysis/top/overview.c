#include "analysis/top/overview.h"

#include <stdlib.h>

#include "analysis/formats/time_phrases.h"
#include "analysis/report/fields.h"
#include "analysis/top/states.h"

enum {
    INDENT = 2,
    /* From this height on, a blank line before each list is worth its room. */
    ROOMY_HEIGHT = 30,
    LONGEST_RANK_LIST = 30,
};

static void say_states(struct screen *screen, const json_t *ranks)
{
    size_t counts[STATE_COUNT] = {0};
    for (size_t i = 0; i < json_array_size(ranks); i++)
        counts[state_in(json_array_get(ranks, i))]++;
    screen_say(screen, INK_PLAIN, INDENT, "%s",
               word_count(json_array_size(ranks), "process", "processes").s);
    const char *mark = ":";
    for (int state = 0; state < STATE_COUNT; state++) {
        if (!counts[state])
            continue;
        screen_say(screen, INK_PLAIN, INDENT, "%s ", mark);
        screen_say(screen, states[state].ink, INDENT, "%zu %s", counts[state], states[state].name);
        mark = ",";
    }
}

static void say_summary(struct screen *screen, const json_t *view)
{
    const json_t *time = json_object_get(view, NAME(time));
    const char *missing = member_string(view, NAME(missing_ranks));
    say_states(screen, json_object_get(view, NAME(processes)));
    if (member_known(time, NAME(step_ns)))
        screen_say(screen, INK_PLAIN, INDENT, "; a step takes %s",
                   word_duration(member_count(time, NAME(step_ns))).s);
    if (*missing)
        screen_say(screen, INK_YELLOW, INDENT, "; no report from rank %.*s%s", LONGEST_RANK_LIST,
                   missing, strlen(missing) > LONGEST_RANK_LIST ? "..." : "");
    screen_end_line(screen);
}

static void say_unreadable(struct screen *screen, const json_t *files)
{
    const json_t *first = json_array_get(files, 0);
    if (!first)
        return;
    screen_say(screen, INK_YELLOW, INDENT,
               "%s not read:", word_count(json_array_size(files), "file", "files").s);
    screen_say(screen, INK_PLAIN, INDENT, " %s: %s", base_name(member_string(first, NAME(file))),
               member_string(first, NAME(cause)));
    screen_end_line(screen);
}

static bool has_titles(enum pane_id pane)
{
    return panes[pane].columns->title;
}

static int count_of(const struct cursor *cursor, enum pane_id pane)
{
    return (int)json_array_size(cursor_rows(cursor, pane));
}

/* The list that has the cursor is served first, and a list that gets no row is left out. */
static int give_first_rows(struct cursor *cursor, int lines, int gap)
{
    for (int i = 0; i < PANE_COUNT; i++) {
        enum pane_id pane = (enum pane_id)(((int)cursor->pane + PANE_COUNT - i) % PANE_COUNT);
        int needed = gap + 2 + has_titles(pane);
        cursor->positions[pane].room = count_of(cursor, pane) && (needed <= lines || !i);
        lines -= cursor->positions[pane].room * needed;
    }
    return lines;
}

/* Each further line goes to the list that has the fewest for its weight, and has more to show. */
static void share_out(struct cursor *cursor, int lines, int gap)
{
    for (lines = give_first_rows(cursor, lines, gap); lines > 0; lines--) {
        struct list_position *neediest = NULL;
        double least = 0;
        for (enum pane_id pane = 0; pane < PANE_COUNT; pane++) {
            struct list_position *position = &cursor->positions[pane];
            double served = (double)position->room / panes[pane].weight;
            if (served > 0 && position->room < count_of(cursor, pane) &&
                (!neediest || served < least)) {
                neediest = position;
                least = served;
            }
        }
        if (neediest)
            neediest->room++;
    }
}

/* A figure, which is set to the right, gets a further space between it and any words after it. */
static void say_cell(struct screen *screen, const struct column *column, enum ink ink,
                     const char *words)
{
    int rest = held_within(screen->width - screen->column - 1, screen->width);
    if (screen->width < column->least_screen)
        return;
    screen_cell(screen, ink, column->width ? column->width : -rest, words);
    if (column->width > 0)
        screen_cell(screen, INK_PLAIN, 0, "");
}

static void say_titles(struct screen *screen, const struct cursor *cursor, enum pane_id pane)
{
    for (const struct column *column = panes[pane].columns; column->write; column++)
        say_cell(screen, column, column == cursor->sorted_by ? INK_BOLD : INK_FAINT, column->title);
    screen_end_line(screen);
}

static void say_row(struct screen *screen, const json_t *row, enum pane_id pane)
{
    for (const struct column *column = panes[pane].columns; column->write; column++) {
        struct short_name words;
        struct text cell = TEXT_IN(words.s);
        if (column->key && !member_known(row, column->key))
            say_cell(screen, column, INK_FAINT, has_titles(pane) ? "-" : "");
        else
            say_cell(screen, column, column->write(&cell, row, column->key), words.s);
    }
    screen_end_line(screen);
}

static void say_heading(struct screen *screen, const struct cursor *cursor, enum pane_id pane)
{
    const struct list_position *position = &cursor->positions[pane];
    screen_say(screen, INK_BOLD, INDENT, "%s", panes[pane].title);
    if (pane == PANE_RANKS)
        screen_say(screen, INK_PLAIN, INDENT, " by %s%s", cursor->sorted_by->title,
                   cursor->is_reversed ? ", reversed" : "");
    if (position->room < count_of(cursor, pane))
        screen_say(screen, INK_FAINT, INDENT, " (%d-%d of %d)", position->first + 1,
                   position->first + position->room, count_of(cursor, pane));
    screen_end_line(screen);
    if (has_titles(pane))
        say_titles(screen, cursor, pane);
}

static void scroll_to_chosen(struct list_position *position, int count)
{
    int first = held_within(held_within(position->first, position->chosen), count - position->room);
    int least = position->chosen + 1 - position->room;
    position->first = first < least ? least : first;
}

/* Returns the line of its chosen row. */
static int say_pane(struct screen *screen, struct cursor *cursor, enum pane_id pane)
{
    struct list_position *position = &cursor->positions[pane];
    scroll_to_chosen(position, count_of(cursor, pane));
    say_heading(screen, cursor, pane);
    int line = screen_lines(screen) + position->chosen - position->first;
    for (int i = position->first; i < position->first + position->room; i++)
        say_row(screen, json_array_get(cursor_rows(cursor, pane), (size_t)i), pane);
    return line;
}

int overview_write(struct screen *screen, struct cursor *cursor, int height)
{
    int gap = height >= ROOMY_HEIGHT;
    int chosen_line = -1;
    if (count_of(cursor, PANE_RANKS))
        say_summary(screen, cursor->view);
    else
        screen_say(screen, INK_PLAIN, INDENT,
                   "No report yet: a process writes one once it uses CUDA with WARPLINT_DIR set.");
    if (screen->column)
        screen_end_line(screen);
    say_unreadable(screen, json_object_get(cursor->view, NAME(unreadable)));
    share_out(cursor, height - screen_lines(screen), gap);
    for (enum pane_id pane = 0; pane < PANE_COUNT; pane++) {
        if (!cursor->positions[pane].room)
            continue;
        if (gap)
            screen_end_line(screen);
        int line = say_pane(screen, cursor, pane);
        chosen_line = pane == cursor->pane ? line : chosen_line;
    }
    return chosen_line;
}
