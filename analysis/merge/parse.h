/*
 * Parses JSON into Jansson's trees, with limits, and remembers what it has parsed. A job's reports
 * repeat the same long names and call sites, and Jansson alone reads them too slowly for a large
 * job. So this walks the brackets, and gives Jansson each string,
 * real or literal only the first time that it is met.
 */
#pragma once

#include "analysis/merge/value.h"

enum {
    MAX_JSON_DEPTH = 32,
    MAX_JSON_VALUES = 4000000,
};

/* It is offered each row of the lists at the top of a document, and may spare the parser some. */
struct row_reader {
    /* Returns the end of the row at `at` if it takes that, which is then left out; or else NULL. */
    const char *(*take)(struct row_reader *reader, const char *list, const char *at,
                        const char *end);
    void (*note)(struct row_reader *reader, const char *list, const json_t *row, const char *text,
                 size_t length);
};

/* All zero is a parser that remembers nothing yet. */
struct parser {
    struct remembered *memory;
    size_t memory_bytes;
    struct row_reader *rows; /* may be NULL */
    /* The long lists of an account that times_drop_details would drop are left empty. */
    bool skips_details;
};

/*
 * `bytes` ends with a NUL, after `length`. NULL on failure, with the cause added to `why`.
 * The root, its members and their elements are the caller's to change. Strings and everything
 * deeper are shared with other documents: copy them first.
 */
json_t *parser_parse(struct parser *parser, const char *bytes, size_t length, struct text *why);
/* `opening` is a quote. NULL if the string never closes. */
const char *after_string(const char *opening);
void parser_forget(struct parser *parser);
