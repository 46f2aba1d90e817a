#include "analysis/top/cursor.h"

#include <curses.h>
#include <string.h>

enum {
    ESCAPE = 27,
    ALL_ROWS = 1 << 28,
};

int held_within(int value, int most)
{
    value = value < most ? value : most;
    return value > 0 ? value : 0;
}

json_t *cursor_rows(const struct cursor *cursor, enum pane_id pane)
{
    return json_object_get(cursor->view, panes[pane].list);
}

static int count_of(const struct cursor *cursor, enum pane_id pane)
{
    return (int)json_array_size(cursor_rows(cursor, pane));
}

static json_t *id_at(const struct cursor *cursor, enum pane_id pane, int index)
{
    return json_object_get(json_array_get(cursor_rows(cursor, pane), (size_t)index), "id");
}

json_t *cursor_opened(const struct cursor *cursor)
{
    const struct list_position *position = &cursor->positions[cursor->pane];
    return json_equal(position->id, id_at(cursor, cursor->pane, position->chosen))
               ? json_array_get(cursor_rows(cursor, cursor->pane), (size_t)position->chosen)
               : NULL;
}

static void hold_on_to(struct list_position *position, json_t *id)
{
    json_incref(id);
    json_decref(position->id);
    position->id = id;
}

/* The ranks in trouble come first. */
struct cursor cursor_start(void)
{
    struct cursor cursor = {.pane = PANE_RANKS, .sorted_by = panes[PANE_RANKS].columns};
    while (strcmp(cursor.sorted_by->key, "state") != 0)
        cursor.sorted_by++;
    return cursor;
}

void cursor_follow(struct cursor *cursor)
{
    ranks_sort(cursor_rows(cursor, PANE_RANKS), cursor->sorted_by, cursor->is_reversed);
    for (enum pane_id pane = 0; pane < PANE_COUNT; pane++) {
        struct list_position *position = &cursor->positions[pane];
        for (int i = 0; position->id && i < count_of(cursor, pane); i++)
            if (json_equal(position->id, id_at(cursor, pane, i)))
                position->chosen = i;
        position->chosen = held_within(position->chosen, count_of(cursor, pane) - 1);
    }
}

/* At the top the cursor holds on to no row, so that a rank which gets into trouble is seen. */
static void step_by(struct cursor *cursor, int rows)
{
    struct list_position *position = &cursor->positions[cursor->pane];
    if (cursor->page != PAGE_OVERVIEW) {
        cursor->scroll.first = held_within(cursor->scroll.first + rows, ALL_ROWS);
        return;
    }
    position->chosen = held_within(position->chosen + rows, count_of(cursor, cursor->pane) - 1);
    hold_on_to(position, position->chosen ? id_at(cursor, cursor->pane, position->chosen) : NULL);
}

static void page_by(struct cursor *cursor, int pages)
{
    bool is_list = cursor->page == PAGE_OVERVIEW;
    step_by(cursor, pages * (is_list ? cursor->positions[cursor->pane] : cursor->scroll).room);
}

static void change_pane(struct cursor *cursor, int step)
{
    for (int i = 0; i < PANE_COUNT && cursor->page == PAGE_OVERVIEW; i++) {
        cursor->pane = (enum pane_id)(((int)cursor->pane + PANE_COUNT + step) % PANE_COUNT);
        if (count_of(cursor, cursor->pane))
            return;
    }
}

static void turn_to(struct cursor *cursor, int page)
{
    cursor->page = (enum page_id)page;
    cursor->scroll.first = 0;
    if (page == PAGE_OVERVIEW)
        step_by(cursor, 0);
}

static void open_row(struct cursor *cursor, int page)
{
    struct list_position *position = &cursor->positions[cursor->pane];
    json_t *id = id_at(cursor, cursor->pane, position->chosen);
    if (cursor->page != PAGE_OVERVIEW || !json_is_string(id))
        return;
    hold_on_to(position, id);
    turn_to(cursor, page);
}

static const struct column *next_sortable(const struct column *column)
{
    do
        column = column[1].write ? column + 1 : panes[PANE_RANKS].columns;
    while (!column->key);
    return column;
}

/* Whoever sorts wants to see the first. */
static void sort(struct cursor *cursor, int reverses)
{
    if (cursor->page != PAGE_OVERVIEW)
        return;
    cursor->sorted_by = reverses ? cursor->sorted_by : next_sortable(cursor->sorted_by);
    cursor->is_reversed = reverses && !cursor->is_reversed;
    cursor->pane = PANE_RANKS;
    step_by(cursor, -ALL_ROWS);
    cursor_follow(cursor);
}

static void quit(struct cursor *cursor, int amount)
{
    cursor->wants_to_quit = amount;
}

const struct key keys[] = {
    {{KEY_UP, 'k'}, "Up, k", "move up", step_by, -1},
    {{KEY_DOWN, 'j'}, "Down, j", "move down", step_by, 1},
    {{KEY_PPAGE, 'b'}, "PgUp, b", "move up by a page", page_by, -1},
    {{KEY_NPAGE, ' '}, "PgDn, Space", "move down by a page", page_by, 1},
    {{KEY_HOME, 'g'}, "Home, g", "go to the first row", step_by, -ALL_ROWS},
    {{KEY_END, 'G'}, "End, G", "go to the last row", step_by, ALL_ROWS},
    {{'\t'}, "Tab", "go to the next list", change_pane, 1},
    {{KEY_BTAB}, "Shift-Tab", "go to the list before", change_pane, -1},
    {{'\n', KEY_ENTER, KEY_RIGHT}, "Enter, Right", "open a rank or a finding", open_row, PAGE_ROW},
    {{ESCAPE, KEY_LEFT, KEY_BACKSPACE}, "Esc, Left", "go back", turn_to, PAGE_OVERVIEW},
    {{'s'}, "s", "sort the ranks by the next column", sort, false},
    {{'r'}, "r", "reverse their order", sort, true},
    {{'?', 'h'}, "?, h", "show this page", turn_to, PAGE_HELP},
    {{'q', 'Q'}, "q", "quit", quit, true},
    {{0}},
};

void cursor_press(struct cursor *cursor, int code)
{
    for (const struct key *key = keys; key->act; key++)
        for (size_t i = 0; i < COUNT_OF(key->codes); i++)
            if (code && key->codes[i] == code)
                key->act(cursor, key->amount);
}
