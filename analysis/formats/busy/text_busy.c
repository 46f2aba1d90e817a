/* The tables of the text format that say what the busy time is for. */
#include <inttypes.h>

#include "analysis/formats/busy/product_words.h"
#include "analysis/formats/column_names.h"
#include "analysis/formats/formats.h"
#include "analysis/merge/busy/sums.h"
#include "analysis/report/fields.h"

enum {
    TIME_WIDTH = 8,
    SHARE_WIDTH = 5,
    WIDEST_NAME = 56,
    BAR_WIDTH = 60,
};

static const struct table {
    const char *heading, *first, *second;
} tables[] = {
    [BY_OPERATOR] = {"GPU time by operator or kernel", "name", "mostly from"},
    [BY_LINE] = {"GPU time by line", "line", "mostly in"},
    [BY_MODULE] = {"GPU time by module", "class", "mostly in"},
};

static void say_cells(struct screen *screen, enum ink ink, const char *const cells[4])
{
    int room = screen->width - TIME_WIDTH - SHARE_WIDTH - 6;
    int first = *cells[3] ? (int)shorter((uint64_t)room * 3 / 5, WIDEST_NAME) : room;
    screen_cell(screen, ink, 0, "");
    screen_cell(screen, ink, TIME_WIDTH, cells[0]);
    screen_cell(screen, ink, SHARE_WIDTH, cells[1]);
    screen_cell(screen, ink, 0, "");
    screen_cell(screen, ink, -first, name_for_column(cells[2], first).s);
    if (*cells[3])
        screen_cell(screen, ink, first - room, name_for_column(cells[3], room - first).s);
    screen_end_line(screen);
}

static void say_sum(struct screen *screen, const json_t *sum, enum busy_view view)
{
    const json_t *chief = json_object_get(sum, "chief");
    const char *name = member_string(sum, NAME(name));
    struct word share;
    struct text text = TEXT_IN(share.s);
    text_addf(&text, "%s%%", word_decimal(100 * member_fraction(sum, "share"), 0).s);
    say_cells(screen, INK_PLAIN,
              (const char *const[]){word_duration(member_count(sum, NAME(gpu_ns))).s, share.s,
                                    view == BY_LINE ? base_name(name) : name,
                                    view == BY_OPERATOR ? line_of_operator(chief)
                                                        : member_string(chief, NAME(name))});
}

static bool has_lines(const json_t *sums)
{
    size_t i;
    json_t *sum;
    json_array_foreach (sums, i, sum)
        if (*line_of_operator(json_object_get(sum, "chief")))
            return true;
    return false;
}

void text_busy(struct screen *screen, const json_t *report, enum busy_view view, size_t top)
{
    json_t *sums = busy_sums(report, view, NAME(gpu_ns));
    if (json_array_size(sums) && top) {
        screen_heading(screen, tables[view].heading);
        const char *second = view != BY_OPERATOR || has_lines(sums) ? tables[view].second : "";
        say_cells(screen, INK_FAINT,
                  (const char *const[]){"time", "share", tables[view].first, second});
    }
    for (size_t i = 0; i < json_array_size(sums) && i < top; i++)
        say_sum(screen, json_array_get(sums, i), view);
    if (!screen->is_brief)
        text_rest(screen, json_array_size(sums), top);
    json_decref(sums);
}

void text_products(struct screen *screen, const json_t *report, size_t top)
{
    json_t *products = products_by_time(report);
    if (json_array_size(products)) {
        screen_heading(screen, "Matrix products");
        say_cells(
            screen, INK_FAINT,
            (const char *const[]){"time", "", "rows x columns x length of the sums", "TFLOP/s"});
    }
    for (size_t i = 0; i < json_array_size(products) && i < top; i++) {
        const json_t *product = json_array_get(products, i);
        say_cells(screen, INK_PLAIN,
                  (const char *const[]){word_duration(member_count(product, NAME(gpu_ns))).s, "",
                                        words_of_shape(product).s, words_of_rate(product).s});
    }
    text_rest(screen, json_array_size(products), top);
    json_decref(products);
}

/* Each part has a letter, or a sign if its name's first letter is taken. */
static char mark_of(const json_t *part)
{
    static const char *const signs[][2] = {{"busy", "#"},
                                           {"other", "."},
                                           {"communication", "n"},
                                           {"collectives", "r"},
                                           {"other-processes", "p"}};
    const char *name = member_string(part, NAME(name));
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strcmp(name, signs[i][0]) == 0)
            return *signs[i][1];
    return *name;
}

static void say_bar(struct screen *screen, const json_t *parts, uint64_t whole_ns)
{
    char bar[BAR_WIDTH + 1] = "";
    size_t width = shorter(BAR_WIDTH, (size_t)screen->width - 12);
    size_t drawn = 0;
    uint64_t ns = 0;
    size_t i;
    json_t *part;
    json_array_foreach (parts, i, part)
        for (ns += member_count(part, NAME(ns));
             (double)drawn + 0.5 < share_of(ns, whole_ns) * (double)width;)
            bar[drawn++] = mark_of(part);
    screen_say(screen, INK_PLAIN, 2, "[%s]", bar);
}

void text_step(struct screen *screen, const json_t *time)
{
    json_t *parts = parts_of_step(time);
    uint64_t whole_ns = 0;
    size_t i;
    json_t *part;
    json_array_foreach (parts, i, part)
        whole_ns += member_count(part, NAME(ns));
    if (json_array_size(parts) > 1) {
        screen_say(screen, INK_PLAIN, 2, "  %s ",
                   member_known(time, NAME(step_ns)) ? "a step:" : "in all:");
        say_bar(screen, parts, whole_ns);
        screen_end_line(screen);
        const char *separator = "          ";
        json_array_foreach (parts, i, part) {
            if (!percent(member_count(part, NAME(ns)), whole_ns))
                continue;
            screen_say(screen, INK_FAINT, 10, "%s%c=", separator, mark_of(part));
            screen_say(screen, INK_PLAIN, 10, "%s %s",
                       word_duration(member_count(part, NAME(ns))).s, member_string(part, "words"));
            separator = "  ";
        }
        screen_end_line(screen);
    }
    json_decref(parts);
}
