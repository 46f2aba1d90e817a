/* uthash, set up for code that must outlive a failed allocation. Include this, never uthash.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Only the high half of the result is well mixed. */
static inline uint64_t hash_spread(uint64_t value)
{
    return value * UINT64_C(0x9e3779b97f4a7c15);
}

/* For tables by address. From lower bits, buffers 256 bytes apart would often share a place. */
static inline size_t hash_place(uint64_t value, uint32_t places)
{
    return (hash_spread(value) >> 32) * places >> 32;
}

static inline uint64_t hash_mix(uint64_t value)
{
    value = hash_spread(value);
    return value ^ value >> 32;
}

/* Any state will do to start with. */
static inline uint64_t random_next(uint64_t *state)
{
    return hash_mix(hash_mix(++*state));
}

/* Most keys are a word or two, where uthash's own function costs ten times as much. */
static inline unsigned hash_bytes(const void *key, size_t length)
{
    const unsigned char *bytes = key;
    uint64_t hash = length;
    for (uint64_t word; length >= sizeof(word); length -= sizeof(word), bytes += sizeof(word)) {
        memcpy(&word, bytes, sizeof(word));
        hash = hash_mix(hash ^ word);
    }
    while (length--)
        hash = hash_mix(hash ^ *bytes++);
    return (unsigned)hash;
}

#define HASH_FUNCTION(key, length, hash) ((hash) = hash_bytes(key, length))
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#define HASH_FIND_KEY(table, wanted, found) HASH_FIND(hh, table, wanted, sizeof(*(wanted)), found)
#define HASH_ADD_KEY(table, item) HASH_ADD(hh, table, key, sizeof((item)->key), item)
/* False after an add that ran out of memory. */
#define HASH_HOLDS(item) ((item)->hh.tbl != NULL)

/* Empties a table whose rows are single allocations. */
#define HASH_FREE_ALL(table)                \
    do {                                    \
        __typeof__(table) row = table;      \
        HASH_CLEAR(hh, table);              \
        for (void *next; row; row = next) { \
            next = row->hh.next;            \
            free(row);                      \
        }                                   \
    } while (0)

// NOLINTBEGIN(bugprone-macro-parentheses): `row` is assigned to
/* Sets `row` to the one whose `key` is that pointer, new and empty if need be; or else `failed`. */
#define HASH_FIND_OR_ADD_PTR(table, wanted, row, failed) \
    do {                                                 \
        HASH_FIND_PTR(table, &(wanted), row);            \
        if (!row && (row = calloc(1, sizeof(*row)))) {   \
            row->key = wanted;                           \
            HASH_ADD_PTR(table, key, row);               \
            row = unless_unlisted(row, HASH_HOLDS(row)); \
        }                                                \
        failed |= !row;                                  \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

static inline void *unless_unlisted(void *item, bool listed)
{
    if (listed)
        return item;
    free(item);
    return NULL;
}
