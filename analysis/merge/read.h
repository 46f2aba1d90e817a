/* Finds report files, and reads one. */
#pragma once

#include "analysis/merge/parse.h"

enum {
    MAX_REPORT_BYTES = 128 << 20
};

/* All zero is ready. */
struct reader {
    struct parser parser;
    struct text bytes;
};

/*
 * Appends `path` to `files`, or if it is a folder each *.json in or below it, in order of name.
 * The files of a Triton cache are passed over.
 * A folder that cannot be listed is appended too, so that reading it names the cause.
 * The strings hold the paths' bytes, which may not be UTF-8.
 */
void reports_list(json_t *files, const char *path);
/* Such a file is listed too, and reading it fails. */
bool is_unsaved_mark(const char *path);
/* Reads a file or a pipe whole, up to `limit` bytes. */
bool file_read_whole(const char *path, size_t limit, struct text *bytes, struct text *why);
/* A process's report or a merged one, checked against its table of fields; or NULL, and the cause
 * in `why`. */
json_t *reader_read(struct reader *reader, const char *path, struct text *why);
/* The same, for the file that it has read last. */
json_t *reader_parse(struct reader *reader, struct text *why);
void reader_free(struct reader *reader);
