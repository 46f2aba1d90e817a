/* The terminal, through ncurses: taking it over, drawing a screen's text, and giving it back. */
#pragma once

#include "analysis/formats/screen.h"

enum {
    NO_KEY = -1,
    TERMINAL_LOST = -2, /* it has hung up, or a signal has asked us to stop */
};

bool terminal_open(bool has_colour, struct text *why);
/* If a signal has asked us to stop, this then dies by it. */
void terminal_close(void);
int terminal_height(void);
/* An empty one of the terminal's width. */
struct screen terminal_screen(void);
/* A resize comes as a key too. */
int terminal_key(int patience_ms);

void terminal_clear(void);
/* Draws the text's lines from `first` on, in `count` rows from `row`, and frees it. */
void terminal_draw(struct screen *screen, int first, int row, int count);
void terminal_highlight(int row);
void terminal_show(void);
