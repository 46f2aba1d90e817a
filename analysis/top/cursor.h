/* Where the user is in the view, and the keys that move them. */
#pragma once

#include "analysis/top/panes.h"

enum page_id {
    PAGE_OVERVIEW,
    PAGE_ROW, /* the chosen rank or finding */
    PAGE_HELP,
};

struct list_position {
    int chosen, first; /* rows; the second is the first that is on the screen */
    int room;          /* the rows that were on the screen when it was last drawn */
    json_t *id; /* of the row that the user has moved to, which stays chosen as others move */
};

struct cursor {
    json_t *view; /* NULL until there is one */
    enum page_id page;
    enum pane_id pane;
    struct list_position positions[PANE_COUNT];
    struct list_position scroll; /* of the other pages; `first` is a line */
    const struct column *sorted_by;
    bool is_reversed, wants_to_quit;
};

struct key {
    int codes[3];
    const char *name, *meaning; /* for the help */
    void (*act)(struct cursor *cursor, int amount);
    int amount;
};

/* Up to one with no `act`. */
extern const struct key keys[];

struct cursor cursor_start(void);
/* Call it whenever `view` is a new one. */
void cursor_follow(struct cursor *cursor);
void cursor_press(struct cursor *cursor, int code);
json_t *cursor_rows(const struct cursor *cursor, enum pane_id pane);
/* NULL if the row that was opened is no longer there. */
json_t *cursor_opened(const struct cursor *cursor);
/* The nearest value from 0 to `most`; 0 if that is negative. */
int held_within(int value, int most);
