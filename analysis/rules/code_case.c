#include "analysis/rules/code_case.h"

#include <stdlib.h>

struct wording code_finding(struct code_case *code, struct source_line place,
                            enum severity severity)
{
    int index = APPEND(*code->found, (struct finding){0});
    struct finding *finding = &code->found->items[index];
    struct wording say = finding_start(finding, code->rule, NULL);
    struct span path = module_path(code->flow->program->module, place.file);
    finding->severity = severity;
    if (place.line && path.length)
        finding->subject = (struct subject){.file = copy_of(path.at, path.length), place.line};
    return say;
}

void code_name_place(struct wording *say, const char *what)
{
    const struct subject *subject = &say->finding->subject;
    if (subject->line)
        text_addf(&say->facts, "the %s at %.160s:%d", what, base_name(subject->file),
                  subject->line);
    else
        text_addf(&say->facts, "%s %s (-lineinfo would give its line)",
                  strchr("aeiou", *what) ? "an" : "a", what);
}

/* Numba's kernels come from Python too, but do not fix their block. */
bool code_is_triton(const struct code_case *code, struct source_line place)
{
    const struct program *program = code->flow->program;
    return span_ends(module_path(program->module, place.file), ".py") &&
           (program->kernel->required_block.x || program->kernel->max_threads);
}

static const char *own(const char *string)
{
    return string ? copy_of(string, strlen(string)) : NULL;
}

void finding_list_add(finding_list *list, const struct finding *finding)
{
    struct finding copy = *finding;
    copy.subject.name = own(finding->subject.name);
    copy.subject.symbol = own(finding->subject.symbol);
    copy.subject.file = own(finding->subject.file);
    copy.figures.data = (char *)own(finding->figures.data);
    copy.figures.capacity = finding->figures.length + 1;
    APPEND(*list, copy);
}

void finding_list_free(finding_list *list)
{
    for (int i = 0; i < list->count; i++) {
        free((char *)list->items[i].subject.name);
        free((char *)list->items[i].subject.symbol);
        free((char *)list->items[i].subject.file);
        text_free(&list->items[i].figures);
    }
    free(list->items);
    *list = (finding_list){0};
}
