#include "tests/support/playback.h"

#include <stdio.h>
#include <stdlib.h>

#include "analysis/base/memory.h"
#include "analysis/pipeline/pipeline.h"
#include "analysis/report/write.h"

char *recording_text(const char *path)
{
    setenv("RECORDING", path, 1);
    // NOLINTNEXTLINE(cert-env33-c): the path reaches the shell only as a variable
    FILE *pipe = popen("gzip -dcf <\"$RECORDING\"", "r");
    char *text = NULL;
    size_t room = 0;
    bool is_read = pipe && getdelim(&text, &room, '\0', pipe) > 0;
    if (pipe && pclose(pipe) == 0 && is_read)
        return text;
    free(text);
    return NULL;
}

json_t *play(const char *text, record_editor edit)
{
    struct linter *linter = ZEROED(struct linter, 1);
    struct recording recording = {.next = text, .catalog = ZEROED(struct catalog, 1)};
    for (struct record record; recording_read(&recording, &record);) {
        if (!edit || edit(&record))
            linter_play(linter, &record, &(struct rule_options){0});
    }
    if (recording.is_broken)
        return NULL;
    struct text report = {0};
    findings_sort(&linter->findings);
    json_write_report(&report, linter, &(struct process){.rank = -1, .complete = linter->is_over},
                      NULL);
    json_t *parsed = json_loads(or_exit(report.data), 0, NULL);
    text_free(&report);
    return parsed;
}
