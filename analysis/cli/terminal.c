#include "analysis/cli/terminal.h"

#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "analysis/base/escape.h"
#include "analysis/merge/gather.h"

#define PROGRESS_DELAY SECOND
#define PROGRESS_PERIOD (100 * MILLISECOND)

/* All of these are the VT102's. */
#define DOWN_OR_SCROLL "\033D"
#define UP_BY "\033[%dA"
#define DOWN_BY "\033[%dB"
#define INSERT_ROWS "\033[%dL"
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define ERASE_TO_END "\033[K"

enum {
    FIRST_WIDE_CHARACTER = 0x1100
};

struct screen aside_begin(void)
{
    struct screen line = screen_for(STDERR_FILENO);
    /* The terminal wraps it, so that it stays one line for grep and for copying. */
    line.width = INT_MAX;
    screen_say(&line, INK_PLAIN, 0, "warplint: ");
    return line;
}

/* Too many leave an empty row, and too few would overwrite the program's line. */
static int most_columns(const struct screen *line)
{
    int columns = line->column;
    uint32_t code;
    for (const char *at = line->out.data; *at;) {
        at += utf8_decode(at, &code);
        columns += code >= FIRST_WIDE_CHARACTER ? 2 : 0;
    }
    return columns;
}

/* 0 if there is no screen with room for it. */
static int rows_for(const struct screen *line)
{
    struct winsize size = {0};
    if (!is_able_terminal(STDERR_FILENO) || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 ||
        !size.ws_col)
        return 0;
    int rows = (most_columns(line) + size.ws_col - 1) / size.ws_col;
    return rows < size.ws_row ? rows : 0;
}

/*
 * The cursor's row moves down, with the cursor in its place. Erasing that row would do for a bar
 * that is drawn again soon, but not for a prompt, or for the bar of a program that hangs.
 */
static void add_above_cursor(struct text *out, const char *words, int rows)
{
    for (int row = 0; row < rows; row++)
        text_add(out, DOWN_OR_SCROLL);
    text_addf(out, UP_BY SAVE_CURSOR INSERT_ROWS "\r%s\r\n" RESTORE_CURSOR DOWN_BY, rows, rows,
              words, rows);
}

void aside_end(struct screen *line)
{
    struct text out = {0};
    or_exit(line->out.data);
    int rows = rows_for(line);
    if (rows)
        add_above_cursor(&out, line->out.data, rows);
    else /* Whether the program is in the middle of a line cannot be seen. */
        text_addf(&out, "\n%s\n", line->out.data);
    /* In one write, which the program's own cannot divide. */
    (void)!write(STDERR_FILENO, or_exit(out.data), out.length);
    text_free(&out);
    text_free(&line->out);
}

static struct progress {
    uint64_t due_at;
    bool is_shown;
} progress;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* A job in the background would write over the shell's prompt. */
static void show_progress(size_t done, size_t count)
{
    if (now_ns() < progress.due_at || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    (void)fprintf(stderr, "\rwarplint: merged %zu of %s" ERASE_TO_END, done,
                  word_count(count, "report", "reports").s);
    progress = (struct progress){now_ns() + PROGRESS_PERIOD, true};
}

void progress_begin(void)
{
    progress = (struct progress){now_ns() + PROGRESS_DELAY};
    on_gathered = is_able_terminal(STDERR_FILENO) ? show_progress : NULL;
}

void progress_end(void)
{
    if (progress.is_shown)
        (void)fputs("\r" ERASE_TO_END, stderr);
    on_gathered = NULL;
}
