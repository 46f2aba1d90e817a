#include "analysis/top/live.h"

#include <string.h>
#include <unistd.h>

#include "analysis/top/overview.h"
#include "analysis/top/pages.h"
#include "analysis/top/terminal.h"
#include "analysis/top/viewer.h"

enum {
    /* How long a new view may wait to be noticed. */
    TICK_MS = 50
};

static void draw_progress(const struct report_files *files)
{
    struct screen screen = terminal_screen();
    screen_say(&screen, INK_PLAIN, 0, "Reading the reports: %zu of %zu", (size_t)files->looked_at,
               (size_t)files->listed);
    terminal_draw(&screen, 0, 1, 1);
}

static void draw_overview(struct cursor *cursor, int height)
{
    struct screen screen = terminal_screen();
    int chosen = overview_write(&screen, cursor, height);
    terminal_draw(&screen, 0, 1, height);
    if (chosen >= 0 && chosen < height)
        terminal_highlight(1 + chosen);
}

/* Returns whether there is more below. */
static bool draw_page(struct cursor *cursor, int height)
{
    struct screen screen = terminal_screen();
    page_write(&screen, cursor);
    int last = screen_lines(&screen) - height;
    cursor->scroll.room = height;
    cursor->scroll.first = held_within(cursor->scroll.first, last);
    terminal_draw(&screen, cursor->scroll.first, 1, height);
    return cursor->scroll.first < last;
}

static void draw_footer(const struct cursor *cursor, bool has_more)
{
    struct screen screen = terminal_screen();
    screen_say(&screen, INK_FAINT, 0, "q quit  ? help  %s%s",
               cursor->page == PAGE_OVERVIEW ? "Tab next list  Enter open  s sort  r reverse"
                                             : "Esc back",
               has_more ? "  Down more" : "");
    terminal_draw(&screen, 0, terminal_height() - 1, 1);
}

static void draw(struct cursor *cursor, const struct report_files *files)
{
    int height = terminal_height() - 2;
    bool has_more = false;
    struct screen title = terminal_screen();
    terminal_clear();
    title_write(&title, files->source.name, cursor->view);
    terminal_draw(&title, 0, 0, 1);
    if (cursor->page != PAGE_OVERVIEW)
        has_more = draw_page(cursor, height);
    else if (cursor->view)
        draw_overview(cursor, height);
    else
        draw_progress(files);
    draw_footer(cursor, has_more);
    terminal_show();
}

static void follow(struct viewer *viewer)
{
    struct cursor cursor = cursor_start();
    uint64_t drawn_at = 0;
    for (int key = NO_KEY; key != TERMINAL_LOST; key = terminal_key(TICK_MS)) {
        cursor_press(&cursor, key);
        if (cursor.wants_to_quit)
            return;
        bool is_fresh = viewer_swap(viewer, &cursor.view);
        if (is_fresh)
            cursor_follow(&cursor);
        if (!is_fresh && key == NO_KEY && cursor.view && uptime_now() - drawn_at < SECOND)
            continue;
        draw(&cursor, &viewer->files);
        drawn_at = uptime_now();
    }
}

bool show_live(struct source source, struct suppressions *suppressions, struct text *why)
{
    static struct viewer viewer;
    viewer.files.source = source;
    viewer.files.suppressions = suppressions;
    if (!terminal_open(screen_for(STDOUT_FILENO).colour, why))
        return false;
    int error = viewer_start(&viewer);
    if (error)
        text_addf(why, "cannot start a thread: %s", strerror(error));
    else
        follow(&viewer);
    terminal_close();
    return !error;
}

bool show_once(struct source source, struct suppressions *suppressions, struct screen *screen,
               int height)
{
    struct report_files files = {source, suppressions};
    struct cursor cursor = cursor_start();
    cursor.view = view_when_settled(&files);
    cursor_follow(&cursor);
    int lines_before = screen_lines(screen);
    title_write(screen, source.name, cursor.view);
    overview_write(screen, &cursor, lines_before + height);
    bool has_ranks = json_array_size(cursor_rows(&cursor, PANE_RANKS));
    json_decref(cursor.view);
    files_free(&files);
    return has_ranks;
}
