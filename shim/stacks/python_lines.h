/* A code object's table of lines. */
#pragma once

#include "shim/os/peek.h"

struct line_table {
    struct peek *peek;
    uintptr_t address;
    size_t length;
    int first_line;
    bool has_pairs; /* the form of 3.10 */
};

/*
 * The line of the instruction `offset` bytes into the code, or -1. One that has no line of its own
 * gets the one before. `code_hash` tells this code from any other with a like table.
 */
int line_table_find(const struct line_table *table, uint32_t offset, uint64_t code_hash);
