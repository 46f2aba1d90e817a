#include "analysis/formats/sarif/of_inspection.h"

#include <stdlib.h>

#include "analysis/base/json.h"
#include "analysis/formats/inspection.h"
#include "analysis/formats/sarif/sarif.h"
#include "analysis/report/fields.h"
#include "analysis/report/write.h"

/* A kernel's first .loc that names a file is its definition, or in a cubin its first statement. */
void inspection_add_origin(struct inspection *inspection, const struct inspected_kernel *kernel)
{
    const struct ptx_module *module = kernel->listed->module;
    const struct ptx_function *function =
        module ? module_function(module, span_of(kernel->listed->symbol)) : NULL;
    if (!function)
        return;
    struct lexer lexer = lexer_of(function->body);
    struct span path = {0};
    while (!path.length && lexer_peek(&lexer))
        if (span_is(lexer_take(&lexer), ".loc"))
            path = module_path(module, lexer_count(&lexer));
    if (!path.length)
        return;
    char *file = copy_of(path.at, path.length);
    json_t *row = json_pack("{so s{so si}}", "symbol", value_string(kernel->listed->symbol),
                            "origin", "file", value_string(file), "line", lexer_count(&lexer));
    text_add(&inspection->rows, inspection->rows.length ? "," : "");
    value_write(&inspection->rows, row);
    json_decref(row);
    free(file);
}

static json_t *origins_by_symbol(const struct inspection *inspection)
{
    struct text list = {0};
    text_addf(&list, "[%s]", inspection->rows.length ? inspection->rows.data : "");
    json_t *rows = or_exit(json_loads(or_exit(list.data), 0, NULL));
    json_t *origins = json_object();
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row)
        json_object_set(origins, member_string(row, NAME(symbol)), json_object_get(row, "origin"));
    json_decref(rows);
    text_free(&list);
    return origins;
}

/* The row that a report would have. One about the kernel as a whole goes to its start. */
static json_t *row_of(const struct finding *finding, const json_t *origins)
{
    struct text text = {0};
    json_open_object(&text, NULL);
    json_add_finding(&text, finding);
    json_close_object(&text);
    json_t *row = or_exit(json_loads(or_exit(text.data), 0, NULL));
    text_free(&text);
    json_t *origin = json_object_get(origins, member_string(row, NAME(symbol)));
    if (origin && !member_known(row, NAME(line)))
        json_object_update(row, origin);
    return row;
}

static int gravest_first(const json_t *a, const json_t *b)
{
    return ORDER(member_severity(b), member_severity(a));
}

/* They are taken from the text's closing lines, so that the two cannot come to differ. */
static json_t *not_checked_by(const struct inspection *inspection)
{
    static const char label[] = "\n  not checked: ";
    struct inspection counts = *inspection;
    counts.rows = (struct text){0};
    counts.findings.count = 0;
    struct text text = {0};
    inspection_write(&text, &counts);
    json_t *lines = json_array();
    for (const char *at = or_exit(text.data); (at = strstr(at, label));) {
        at += strlen(label);
        json_array_append_new(lines, json_stringn(at, strcspn(at, "\n")));
    }
    if (!inspection->listed)
        json_array_append_new(lines, json_string("no kernel could be read"));
    text_free(&text);
    return lines;
}

void inspection_write_sarif(struct text *out, const struct inspection *inspection,
                            const char *source_root)
{
    json_t *origins = origins_by_symbol(inspection);
    json_t *report = json_object();
    json_t *findings = member_array(report, NAME(findings));
    for (int i = 0; i < inspection->findings.count; i++)
        json_array_append_new(findings, row_of(&inspection->findings.items[i], origins));
    array_sort(findings, gravest_first);
    json_t *not_checked = not_checked_by(inspection);
    sarif_write(out, &(struct sarif){report, not_checked, inspection->listed > 0,
                                     inspection->options.path, source_root});
    json_decref(not_checked);
    json_decref(report);
    json_decref(origins);
}
