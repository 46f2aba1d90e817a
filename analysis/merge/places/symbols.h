/*
 * The functions of a binary, by address and by name. elfutils scans every symbol for each address,
 * which takes seconds for a report that passes through PyTorch's half a million.
 */
#pragma once

#include <elfutils/libdwfl.h>

#include "analysis/merge/value.h"

/* All zero until the first question. `module` may be NULL, and then there are no functions. */
struct symbols {
    struct symbol_range *by_address;
    size_t count;
    json_t *by_name;
};

/* "" if no function holds the address, as in a stripped file. */
const char *symbols_name_at(struct symbols *symbols, Dwfl_Module *module, uint64_t address);
/* 0 unless exactly one function has the name. */
uint64_t symbols_address_of(struct symbols *symbols, Dwfl_Module *module, const char *name);
void symbols_free(struct symbols *symbols);
