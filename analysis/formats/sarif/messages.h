/* Words and paths, written so that SARIF takes none of them for a link, a placeholder or markup. */
#pragma once

#include "analysis/merge/value.h"

/* All zero is empty. */
struct message {
    struct text plain, markdown;
};

/* A line of its own. Nothing is added if `words` is empty. */
void message_add(struct message *message, const char *label, const char *words);
/* A line that links to the related location with this id. */
void message_link(struct message *message, const char *words, size_t id);
/* Frees it, and gives its SARIF object. */
json_t *message_finish(struct message *message);
/* The object for one line of plain text. */
json_t *message_of(const char *words);

/* A relative reference, or for an absolute path a file: URI. */
json_t *uri_of(const char *path);
