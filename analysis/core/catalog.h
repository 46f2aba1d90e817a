/*
 * Everything that a run has launched, stored once by value. Driver handles appear nowhere here, so
 * a module that is unloaded and loaded again finds its old rows. Entries are never freed or moved.
 *
 * The fields under "the ledger's" belong to whoever holds the ledger; the others never change. So
 * one thread may add to the catalog while another works on the ledger.
 */
#pragma once

#include "analysis/core/hash.h"
#include "analysis/core/launch.h"

enum {
    MAX_KERNELS = 16384,
    MAX_SHAPES = 32768,
    MAX_SITES = 8192,
    MAX_STRING_BYTES = 4 << 20,
};

struct string {
    UT_hash_handle hh;
    /* The ledger's: a kernel's symbol, demangled when it is first shown. */
    char *readable;
    char bytes[];
};

/* Where in the program a call was made. */
struct place {
    const char *call; /* a string literal */
    const struct string *library;
    uintptr_t offset; /* of the return address, in the library's own addresses */
};

struct site {
    UT_hash_handle hh;
    struct place key;
};

struct kernel {
    UT_hash_handle hh;
    struct kernel_key {
        struct string *symbol;
        const struct gpu *gpu;
        struct kernel_facts facts;
    } key;
    const struct site *site; /* of the first launch; may be NULL */
    const char *owner;       /* NULL for the user's own */

    /* The ledger's. */
    struct kernel *next;
    struct shape *shapes;
    uint64_t launches, captured;
};

/* A kernel with one launch configuration. */
struct shape {
    UT_hash_handle hh;
    struct shape_key {
        struct kernel *kernel;
        struct launch_config config;
        int padding;
    } key;
    struct fit fit;
    const struct site *site;

    /* The ledger's. */
    struct shape *next;
    struct variant *variants[GRID_CLASSES];
    struct dim first_grid;
    uint64_t launches, captured;
    uint64_t min_blocks, max_blocks;
};

/* All zero is empty. Each function returns NULL when its table is full or memory runs out. */
struct catalog {
    struct string *strings;
    struct site *sites;
    struct kernel *kernels;
    struct shape *shapes;
    size_t string_bytes;
};

struct string *catalog_string(struct catalog *catalog, const char *bytes);
const struct site *catalog_site(struct catalog *catalog, const struct place *place);
/* `site` is kept only with a kernel that is new. */
struct kernel *catalog_kernel(struct catalog *catalog, const char *symbol, const struct gpu *gpu,
                              const struct kernel_facts *facts, const struct site *site);
struct shape *catalog_shape(struct catalog *catalog, struct kernel *kernel,
                            const struct launch_config *config, const struct site *site);
/* Adds nothing, so the caller need not work out a site for a shape that is known. */
struct shape *catalog_find(const struct catalog *catalog, const char *symbol, const struct gpu *gpu,
                           const struct kernel_facts *facts, const struct launch_config *config);
