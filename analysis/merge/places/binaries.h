/* Turns an address in a program or library into source lines, if the file is the one that ran. */
#pragma once

#include "analysis/merge/value.h"

/* All zero is ready. Files and answers are kept until binaries_close. */
struct binaries {
    const char *folder; /* also searched, by file name; may be NULL */
    struct binary *opened;
};

/* Whether `folder`, which may be NULL, has a file named as `path` is. `copy` gets its path. */
bool binaries_find_copy(const char *folder, const char *path, struct text *copy);
/* Why a frame {library, offset, build_id} cannot be looked up, or NULL if it can. */
const char *binaries_problem(struct binaries *binaries, const json_t *frame);
/*
 * The calls that a frame's return address stands in, as {file, line, function, symbol}: inlined
 * ones first. The first also has `unit`, the file that was compiled. Empty without line
 * information.
 */
const json_t *binaries_lines(struct binaries *binaries, const json_t *frame);
/* The symbol of the function that holds the address, or "". */
const char *binaries_symbol(struct binaries *binaries, const json_t *frame);
/*
 * The calls in the debug information of the function that holds the address, as {offset, callee,
 * target, tail}. `offset` is a return address, and `callee` a symbol, or "" for a call through a
 * pointer. `target` is that function's address, if it is given. Only optimised code lists its
 * calls. May be NULL.
 */
const json_t *binaries_calls(struct binaries *binaries, const json_t *frame);
/* The address that the call or jump before the frame's address names, or 0. */
uint64_t binaries_call_target(struct binaries *binaries, const json_t *frame);
/* The address of a function in the frame's file; 0 if there is none of that name, or several. */
uint64_t binaries_function(struct binaries *binaries, const json_t *frame, const char *symbol);
void binaries_close(struct binaries *binaries);
