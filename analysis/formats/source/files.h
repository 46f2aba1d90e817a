/* Finds the source files that a report names, which may have been made on another machine. */
#pragma once

#include "analysis/base/hash.h"
#include "analysis/base/memory.h"
#include "analysis/base/text.h"
#include "analysis/code/lexer.h"

struct source {
    UT_hash_handle hh;
    char *recorded;       /* the path in the report */
    char *path;           /* of the file here; NULL if there is none */
    const char *relative; /* the end of `path`, if it is in the repository; otherwise NULL */
    uint64_t modified;    /* seconds since 1970 */

    /* After source_read. */
    bool was_read;
    const char *problem; /* why a file that is there has no lines, or NULL */
    struct text bytes;
    LIST_OF(struct span) lines; /* without their ends */
};

struct sources {
    char *root;       /* of the repository, without a slash at its end */
    bool is_confined; /* no file outside it is read */
    struct source *table;
};

/* `root` confines the search. Without one, it is the repository round the working folder. */
struct sources sources_open(const char *root);
void sources_close(struct sources *sources);
/* Never NULL. It lasts until sources_close. */
struct source *source_find(struct sources *sources, const char *recorded);
/* Fills in `lines`, or else `problem`. True if the file has that line, counted from 1. */
bool source_read(struct source *source, uint64_t line);
