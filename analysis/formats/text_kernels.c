#include <stdlib.h>
#include <string.h>

#include "analysis/formats/column_names.h"
#include "analysis/formats/formats.h"
#include "analysis/merge/load.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

enum {
    LEAST_NAME_WIDTH = 22
};

static struct word word_of(const char *string)
{
    struct word word;
    struct text text = TEXT_IN(word.s);
    text_add(&text, string);
    return word;
}

static struct word number_of(const json_t *row, const char *key)
{
    return member_known(row, key) ? word_decimal(member_real(row, key), 0) : word_of("-");
}

static struct word percent_of(const json_t *row, const char *key)
{
    struct word word;
    struct text text = TEXT_IN(word.s);
    text_addf(&text, "%s%%", word_decimal(100 * member_real(row, key), 0).s);
    return member_known(row, key) ? word : word_of("-");
}

static struct word launches(const json_t *kernel)
{
    return word_decimal(
        member_real(kernel, NAME(launches)) + member_real(kernel, NAME(graph_launches)), 0);
}

static struct word blocks(const json_t *kernel)
{
    return number_of(kernel_usual_configuration(kernel), "max_blocks");
}

/* "16x16", with a plus if the kernel has other configurations too. */
static struct word block(const json_t *kernel)
{
    struct dim dim = member_dim(kernel_usual_configuration(kernel), NAME(block));
    struct word word;
    struct text text = TEXT_IN(word.s);
    text_addf(&text, "%u", dim.x);
    if (dim.y > 1 || dim.z > 1)
        text_addf(&text, "x%u", dim.y);
    if (dim.z > 1)
        text_addf(&text, "x%u", dim.z);
    text_add(&text, json_array_size(json_object_get(kernel, NAME(configurations))) > 1 ? "+" : "");
    return kernel_usual_configuration(kernel) ? word : word_of("-");
}

static struct word registers(const json_t *kernel)
{
    return number_of(kernel, "registers");
}

static struct word shared(const json_t *kernel)
{
    return word_decimal(
        member_real(kernel, NAME(static_shared_bytes)) +
            member_real(kernel_usual_configuration(kernel), NAME(dynamic_shared_bytes)),
        0);
}

static struct word occupancy(const json_t *kernel)
{
    return percent_of(kernel_usual_configuration(kernel), "occupancy");
}

static struct word reached(const json_t *kernel)
{
    return percent_of(kernel_usual_configuration(kernel), "grid_occupancy");
}

static struct word limiter(const json_t *kernel)
{
    struct word word = word_of(member_string(kernel_usual_configuration(kernel), NAME(limiter)));
    char *dash = strchr(word.s, '-');
    if (dash)
        *dash = '\0';
    return word;
}

static bool is_rough(const json_t *kernel)
{
    return member_known(kernel, NAME(graph_gpu_ns)) || member_known(kernel, NAME(gpu_ns_is_rough));
}

static struct word gpu_time(const json_t *kernel)
{
    struct word word;
    struct text text = TEXT_IN(word.s);
    text_addf(&text, "%s%s", is_rough(kernel) ? "~" : "", word_duration(kernel_time_ns(kernel)).s);
    return kernel_is_timed(kernel) ? word : word_of("-");
}

static struct word share(const json_t *kernel)
{
    return percent_of(kernel, "gpu_share");
}

/* A narrow screen loses the columns of the highest `luxury` first. */
static const struct column {
    const char *heading;
    int width;
    int luxury;
    struct word (*value)(const json_t *kernel);
    const char *legend;
} columns[] = {
    {"time", 8, 0, gpu_time},
    {"share", 5, 0, share},
    {"name"},
    {"launches", 9, 0, launches},
    {"blocks", 8, 4, blocks, "blocks: in its largest grid"},
    {"block", 8, 0, block, "block: its threads, with + if it has other shapes too"},
    {"regs", 4, 2, registers},
    {"shared", 6, 3, shared},
    {"occ.", 4, 0, occupancy, "occ.: occupancy"},
    {"reach", 5, 3, reached, "reach: the occupancy that its grid can give"},
    {"limiter", -9, 1, limiter},
};

static int name_width(const struct screen *screen, int luxury)
{
    int width = screen->width - 1;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        width -= columns[i].luxury <= luxury ? 1 + abs(columns[i].width) : 0;
    return width - 1;
}

/* The headings, if `kernel` is NULL. */
static void say_row(struct screen *screen, const json_t *kernel, int luxury)
{
    enum ink ink = kernel ? INK_PLAIN : INK_FAINT;
    int width = name_width(screen, luxury);
    screen_cell(screen, ink, 0, "");
    for (const struct column *column = columns; column < columns + COUNT_OF(columns); column++) {
        if (!column->value) {
            screen_cell(screen, ink, 0, "");
            screen_cell(screen, ink, -width,
                        kernel ? name_for_column(member_string(kernel, NAME(name)), width).s
                               : column->heading);
        } else if (column->luxury <= luxury) {
            screen_cell(screen, ink, column->width,
                        kernel ? column->value(kernel).s : column->heading);
        }
    }
    screen_end_line(screen);
}

static void say_legend(struct screen *screen, int luxury, bool has_rough)
{
    const char *separator = "  ";
    for (const struct column *column = columns; column < columns + COUNT_OF(columns); column++) {
        if (!column->legend || column->luxury > luxury)
            continue;
        screen_say(screen, INK_FAINT, 2, "%s%s", separator, column->legend);
        separator = "; ";
    }
    if (has_rough)
        screen_say(screen, INK_FAINT, 2,
                   "; ~ is rough: modelled inside graphs, or from launches of under 5 us");
    screen_end_line(screen);
}

/* A brief report has a library's kernels under their operators, and the user cannot tune them. */
static json_t *kernels_to_show(const struct screen *screen, const json_t *report)
{
    bool wants_all =
        !screen->is_brief || !json_array_size(json_object_get(report, NAME(operators)));
    json_t *kernels = json_array();
    size_t i;
    json_t *kernel;
    json_array_foreach (json_object_get(report, NAME(kernels)), i, kernel)
        if (wants_all || !member_known(kernel, NAME(owner)))
            json_array_append(kernels, kernel);
    return kernels;
}

static void say_table(struct screen *screen, const json_t *kernels, size_t top)
{
    int luxury = (int)COUNT_OF(columns);
    while (luxury && name_width(screen, luxury) < LEAST_NAME_WIDTH)
        luxury--;
    say_row(screen, NULL, luxury);
    bool has_rough = false;
    for (size_t i = 0; i < json_array_size(kernels) && i < top; i++) {
        say_row(screen, json_array_get(kernels, i), luxury);
        has_rough |= is_rough(json_array_get(kernels, i));
    }
    text_rest(screen, json_array_size(kernels), top);
    say_legend(screen, luxury, has_rough);
}

void text_kernels(struct screen *screen, const json_t *report, size_t top)
{
    json_t *kernels = kernels_to_show(screen, report);
    if (json_array_size(kernels) && top) {
        screen_heading(screen, json_array_size(kernels) ==
                                       json_array_size(json_object_get(report, NAME(kernels)))
                                   ? "Kernels"
                                   : "Kernels of your own");
        say_table(screen, kernels, top);
    }
    json_decref(kernels);
}
