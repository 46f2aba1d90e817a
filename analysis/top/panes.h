/* The lists on the screen, and their columns. A new figure is one row of a table in panes.c. */
#pragma once

#include "analysis/formats/screen.h"
#include "analysis/merge/value.h"

enum pane_id {
    PANE_CAUSES,
    PANE_LINES,
    PANE_OPERATORS,
    PANE_FINDINGS,
    PANE_STALLS,
    PANE_RANKS,
    PANE_COUNT,
};

struct column {
    const char *title;
    const char *key; /* the member of a row that it shows, and sorts by */
    int width;       /* as for screen_cell; 0 for the rest of the line */
    /* Not called for a row that lacks the key, if there is one. */
    enum ink (*write)(struct text *cell, const json_t *row, const char *key);
    int least_screen; /* a narrower screen leaves it out */
    bool most_first;
};

struct pane {
    const char *title;
    const char *list;             /* of the view */
    const struct column *columns; /* up to one with no `write` */
    int weight;                   /* its claim on the screen's lines */
};

extern const struct pane panes[PANE_COUNT];

/* Those that lack the column's figure come last, and equal ones go by job and rank. */
void ranks_sort(json_t *ranks, const struct column *column, bool is_reversed);
