/* Plays a recording into a new linter, with no GPU and no clock. */
#pragma once

#include <jansson.h>

#include "analysis/pipeline/pipeline.h"

/* It may change a record, or return false to leave it out. */
typedef bool (*record_editor)(struct record *record);

/* The text of a recording, which may be compressed with gzip. NULL if it cannot be read. */
char *recording_text(const char *path);
/* The last report that the process would have written; NULL if the recording is broken. */
json_t *play(const char *text, record_editor edit);
