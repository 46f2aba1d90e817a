/* The merged report, for people and for machines. Each adds to `screen->out`. */
#pragma once

#include "analysis/formats/screen.h"
#include "analysis/merge/busy/sums.h"
#include "analysis/merge/value.h"

/* `top` is the most rows of any list that a format shortens. */
void format_text(struct screen *screen, json_t *report, size_t top);
void format_json(struct screen *screen, json_t *report, size_t top);
/* As format_json, but never more than warplint reads. */
void format_saved_report(struct screen *screen, json_t *report, size_t top);
void format_prometheus(struct screen *screen, json_t *report, size_t top);
void format_folded(struct screen *screen, json_t *report, size_t top);
void format_sarif(struct screen *screen, json_t *report, size_t top);
void format_trace(struct screen *screen, json_t *report, size_t top);
/* Adds each configuration's `curves` to the report. */
void format_html(struct screen *screen, json_t *report, size_t top);

/* The parts of the text format. */
void text_account(struct screen *screen, const json_t *report, bool with_bar);
void text_step(struct screen *screen, const json_t *time);
void text_busy(struct screen *screen, const json_t *report, enum busy_view view, size_t top);
void text_products(struct screen *screen, const json_t *report, size_t top);
/* On a brief screen, the warnings beyond `top` get one line each. */
void text_findings(struct screen *screen, const json_t *report, size_t top);
void text_notes(struct screen *screen, const json_t *report, size_t top);
void text_communication(struct screen *screen, const json_t *report, size_t top);
void text_stalls(struct screen *screen, const json_t *report, size_t top);
void text_idle_lines(struct screen *screen, const json_t *report, size_t top);
void text_gpus(struct screen *screen, const json_t *report, size_t top);
void text_ranges(struct screen *screen, const json_t *report, size_t top);
void text_kernels(struct screen *screen, const json_t *report, size_t top);
void text_probes(struct screen *screen, const json_t *report);
void text_graphs(struct screen *screen, const json_t *report, size_t top);
void text_streams(struct screen *screen, const json_t *report, size_t top);
/* "warning: rule: kernel <<<grid, block>>> at place", continuing the present line. */
void text_finding_title(struct screen *screen, const json_t *finding);

void diff_write_text(struct screen *screen, const json_t *result);
