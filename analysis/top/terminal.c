#include "analysis/top/terminal.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "analysis/base/escape.h"
#include "analysis/top/terminfo.h"

enum {
    /* A narrower terminal shows the left part of this. */
    LEAST_WIDTH = 60,
    /* ncurses would wait a second to tell Esc from the start of an arrow key. */
    ESCAPE_MS = 25,
    FIRST_COLOUR_CODE = 30,
    BASIC_COLOURS = 8,
};

static const int stop_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
static volatile sig_atomic_t stop_signal;
static bool uses_colour;

static void note_signal(int number)
{
    stop_signal = number;
}

/* Before ncurses starts, which would catch some of them and exit with status 1. */
static void catch_signals(void)
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        if (signal(stop_signals[i], note_signal) == SIG_IGN)
            (void)signal(stop_signals[i], SIG_IGN);
}

/* The usual yellow cannot be read on white, and so these are of middle brightness. */
static void choose_colours(void)
{
    static const short of_256[BASIC_COLOURS] = {
        [COLOR_RED] = 196, [COLOR_GREEN] = 28, [COLOR_YELLOW] = 166};
    for (int colour = 0; colour < BASIC_COLOURS; colour++) {
        int basic = colour == COLOR_YELLOW ? COLOR_MAGENTA : colour;
        init_pair((short)(colour + 1),
                  (short)(COLORS >= 256 && of_256[colour] ? of_256[colour] : basic), -1);
    }
}

static void restore(void)
{
    if (!isendwin())
        endwin();
}

static bool start_curses(struct text *why)
{
    const char *name = getenv("TERM") ? getenv("TERM") : "";
    if (!newterm(NULL, stdout, stdin) && !(terminfo_offer(name) && newterm(NULL, stdout, stdin))) {
        text_addf(why, "there is no terminfo entry for TERM=%s; install it, or try TERM=xterm",
                  name);
        return false;
    }
    if (tigetstr("cup"))
        return true;
    restore();
    text_addf(why, "a terminal of the kind TERM=%s cannot move its cursor", name);
    return false;
}

bool terminal_open(bool has_colour, struct text *why)
{
    (void)setlocale(LC_CTYPE, "");
    /* If a shell has exported these, ncurses keeps to them and ignores a resize. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    catch_signals();
    if (!start_curses(why))
        return false;
    (void)atexit(restore);
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_MS);
    curs_set(0);
    uses_colour = has_colour && has_colors() && start_color() == OK && use_default_colors() == OK;
    if (uses_colour)
        choose_colours();
    return true;
}

void terminal_close(void)
{
    restore();
    if (!stop_signal)
        return;
    (void)signal(stop_signal, SIG_DFL);
    (void)raise(stop_signal);
}

int terminal_height(void)
{
    return LINES;
}

struct screen terminal_screen(void)
{
    return (struct screen){.width = COLS < LEAST_WIDTH ? LEAST_WIDTH : COLS, .colour = true};
}

/* ncurses does not tell a terminal that has hung up from one with no key, and would spin. */
int terminal_key(int patience_ms)
{
    struct pollfd input = {STDIN_FILENO, POLLIN};
    int key = getch();
    if (key == ERR && !stop_signal && poll(&input, 1, patience_ms))
        key = getch();
    if (stop_signal || (input.revents & (POLLHUP | POLLERR | POLLNVAL)))
        return TERMINAL_LOST;
    return key == ERR ? NO_KEY : key;
}

/* The screen has made everyone else's escapes into text, so any that is left is one of its inks. */
static const char *take_ink(const char *at, attr_t *ink)
{
    char *end = (char *)at + 1;
    do {
        long code = strtol(end + 1, &end, 10);
        long colour = code - FIRST_COLOUR_CODE;
        *ink = code ? *ink | (code == 1 ? A_BOLD : 0) | (code == 2 ? A_DIM : 0) : A_NORMAL;
        if (uses_colour && colour >= 0 && colour < BASIC_COLOURS)
            *ink = (*ink & ~A_COLOR) | (attr_t)COLOR_PAIR((int)colour + 1);
    } while (*end == ';');
    return end + (*end == 'm');
}

/* One that the locale lacks becomes a question mark. Returns its width. */
static int draw_character(const char *bytes, size_t length, uint32_t code, int row, int column)
{
    int width = wcwidth((wchar_t)code);
    if (width < 0)
        mvaddch(row, column, '?');
    else if (width && column + width <= COLS)
        mvaddnstr(row, column, bytes, (int)length);
    return abs(width);
}

void terminal_draw(struct screen *screen, int first, int row, int count)
{
    attr_t ink = A_NORMAL;
    int line = -first;
    int column = 0;
    for (const char *at = screen->out.data; at && *at && line < count;) {
        if (*at == '\033') {
            at = take_ink(at, &ink);
            continue;
        }
        uint32_t code;
        size_t length = utf8_decode(at, &code);
        attrset((int)ink);
        if (code == '\n') {
            line++;
            column = 0;
        } else if (line >= 0) {
            column += draw_character(at, length, code, row + line, column);
        }
        at += length;
    }
    text_free(&screen->out);
}

void terminal_clear(void)
{
    erase();
}

void terminal_highlight(int row)
{
    mvchgat(row, 0, -1, A_REVERSE, 0, NULL);
}

void terminal_show(void)
{
    refresh();
}
