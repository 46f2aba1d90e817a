/*
 * The loaded objects and their symbols, read without dlsym. Inside a wrapped call dlsym would clear
 * the host's dlerror, and would wait for the loader's lock, which is held while constructors run.
 */
#pragma once

#include <link.h>

#include "analysis/base/text.h"

struct object {
    const char *path; /* "" for the program */
    uintptr_t base;
    uintptr_t start, end; /* of the segment in which object_at found its address */
    const ElfW(Dyn) * dynamic;
    const ElfW(Phdr) * segments;
    int segment_count;
};

/* Visits objects in load order until `visit` returns true. It must not call the loader. */
bool objects_search(bool (*visit)(const struct object *, void *), void *data);
/* The same for the helper, which must put it between begin_calling_out and end_calling_out. */
bool objects_visit(bool (*visit)(const struct object *, void *), void *data);
bool object_at(const void *address, struct object *object);
bool object_holds(const struct object *object, const void *address);
/* In hex; empty if it has none. */
struct word object_build_id(const struct object *object);
bool object_is_shim(const struct object *object);
bool is_in_shim(const void *address);
/* The definition that a reference to name@version would bind to. `version` may be NULL. */
void *object_symbol(const struct object *object, const char *name, const char *version);

struct exported {
    const char *name;
    uintptr_t start, size;
};

/* The name of the first exported function for which `is_it` holds, or NULL. */
const char *object_find_function(const struct object *object,
                                 bool (*is_it)(const struct exported *, void *), void *data);
/* The name of the exported function that holds the address, or NULL. */
const char *object_function_at(const struct object *object, const void *address);
/* Fills `found` with the definitions in objects loaded after the shim; returns how many. */
size_t definitions_after_shim(const char *name, const char *version, void **found, size_t most);
