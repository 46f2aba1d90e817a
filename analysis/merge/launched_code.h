/* Runs the code rules on the kernels that a report says were launched. */
#pragma once

#include "analysis/merge/value.h"
#include "analysis/pipeline/code.h"

/* The files that have been read, and the results so far. */
struct launched;

struct launched_result {
    finding_list findings;  /* the caller frees it; each counts the launches with its block */
    char not_analysed[320]; /* why; empty if every block shape was analysed */
};

/* `binaries` is a folder that is also searched, by file name; it may be NULL. */
struct launched *launched_open(const char *binaries);
void launched_close(struct launched *launched);
/*
 * `kernel` is an element of a report's "kernels", and `folder` is where that report lies. The code
 * is sought where the kernel's "image" says, and then in the library of its "site". Its
 * configurations are given the excess of their accesses.
 */
struct launched_result launched_analyse(struct launched *launched, const json_t *kernel,
                                        const char *folder);
