/* One page that needs no network: the report as data, and page/ to draw it. */
#include <string.h>

#include "analysis/base/embed.h"
#include "analysis/formats/formats.h"
#include "analysis/formats/page_time.h"
#include "analysis/formats/ranks/heat_map.h"
#include "analysis/formats/shorten.h"
#include "analysis/formats/source/excerpts.h"
#include "analysis/formats/source/listings.h"
#include "analysis/merge/load.h"
#include "analysis/report/fields.h"

EMBED(page_html, "analysis/formats/page/page.html");
EMBED(page_css, "analysis/formats/page/page.css");
EMBED(page_js, "analysis/formats/page/page.js");
EMBED(busy_js, "analysis/formats/page/busy.js");
EMBED(stacks_js, "analysis/formats/page/stacks.js");
EMBED(ranks_js, "analysis/formats/page/ranks.js");

enum {
    PLOTTED_CONFIGURATIONS = 8,
    SHARED_STEP = 128,
    /* What a browser opens at once, and mail still carries. */
    PAGE_ROWS = 2000,
    PAGE_BYTES = 8 << 20,
};

/* [x, warps an SM] at the first x, and wherever the warps change as `*varied` rises to `last`. */
static json_t *sweep(const struct gpu *gpu, struct demand *demand, int *varied, int first, int step,
                     int last)
{
    int present = *varied;
    int before = -1;
    json_t *points = json_array();
    for (*varied = first; *varied <= last; *varied += step) {
        int warps = occupancy_of(gpu, *demand).warps_per_sm;
        /* Sizes are rounded up to a step, so a change begins just past the step before. */
        if (warps != before)
            json_array_append_new(
                points, json_pack("[ii]", *varied > first ? *varied - step + 1 : 0, warps));
        before = warps;
    }
    *varied = present;
    return json_pack("{si si so}", "present", present, "last", last, "steps", points);
}

static json_t *curves_of(const struct gpu *gpu, const json_t *kernel, const json_t *configuration)
{
    uint64_t threads = dim_volume(member_dim(configuration, NAME(block)));
    uint64_t shared = member_count(kernel, NAME(static_shared_bytes)) +
                      member_count(configuration, NAME(dynamic_shared_bytes));
    if (threads > (uint64_t)gpu->threads_per_block || shared > (uint64_t)gpu->shared_opt_in)
        return NULL;
    struct demand demand = {
        .threads = (int)threads,
        .registers = (int)member_int(kernel, NAME(registers)),
        .shared_bytes = (int)shared,
        .carveout = member_known(configuration, NAME(carveout))
                        ? (int)member_int(configuration, NAME(carveout))
                        : CARVEOUT_DEFAULT,
    };
    struct occupancy now = occupancy_of(gpu, demand);
    if (now.blocks_per_sm < 0)
        return NULL;
    json_t *curves = json_pack("{si si}", "warps", now.warps_per_sm, "max_warps", now.max_warps);
    json_object_set_new(
        curves, "block",
        sweep(gpu, &demand, &demand.threads, WARP_SIZE, WARP_SIZE, gpu->threads_per_block));
    json_object_set_new(curves, "registers",
                        sweep(gpu, &demand, &demand.registers, 1, 1, MAX_REGISTERS_PER_THREAD));
    json_object_set_new(
        curves, "shared",
        sweep(gpu, &demand, &demand.shared_bytes, 0, SHARED_STEP, gpu->shared_opt_in));
    return curves;
}

/* A library's kernel is not the user's to tune. */
static void add_curves(json_t *kernel)
{
    struct gpu gpu;
    if (member_known(kernel, NAME(owner)) ||
        !gpu_from_arch(word_decimal(member_real(kernel, NAME(sm)), 0).s, &gpu))
        return;
    const json_t *configurations = json_object_get(kernel, NAME(configurations));
    for (size_t i = 0; i < json_array_size(configurations) && i < PLOTTED_CONFIGURATIONS; i++)
        json_object_set_new(json_array_get(configurations, i), "curves",
                            curves_of(&gpu, kernel, json_array_get(configurations, i)));
}

/* Without a "<", no name can end the script element or open a comment in it. */
static void add_data(struct text *out, const json_t *report)
{
    struct text data = {0};
    value_write(&data, report);
    for (const char *at = or_exit(data.cut ? NULL : data.data); *at;) {
        size_t length = strcspn(at, "<");
        text_add_bytes(out, at, length);
        text_add(out, at[length] ? "\\u003c" : "");
        at += length + (at[length] != '\0');
    }
    text_free(&data);
}

static json_t *totals_of(const json_t *report)
{
    json_t *totals = json_object();
    set_int(totals, "kernels", (int64_t)json_array_size(json_object_get(report, NAME(kernels))));
    for (enum severity severity = SEVERITY_NOTE; severity <= SEVERITY_ERROR; severity++)
        set_int(totals, severity_name(severity), (int64_t)merged_count_findings(report, severity));
    return totals;
}

void format_html(struct screen *screen, json_t *report, size_t top)
{
    (void)top;
    const json_t *kernels = json_object_get(report, NAME(kernels));
    for (size_t i = 0; i < json_array_size(kernels) && i < PAGE_ROWS; i++)
        add_curves(json_array_get(kernels, i));
    json_t *page = report_shortened(report, (struct room){PAGE_BYTES, PAGE_BYTES, PAGE_ROWS});
    json_object_set_new(page, "totals", totals_of(report));
    json_object_set_new(page, "listings", listings_of(page, screen->source_root));
    page_add_ranks(page, report);
    page_add_time(page);
    page_add_excerpts(page, screen->source_root);
    text_addf(&screen->out, "%s<style>\n%s</style>\n", page_html, page_css);
    text_add(&screen->out, "<script id=\"report\" type=\"application/json\">");
    add_data(&screen->out, page);
    json_decref(page);
    text_addf(&screen->out, "</script>\n<script>\n%s\n%s\n%s\n%s</script>\n", page_js, stacks_js,
              busy_js, ranks_js);
}
