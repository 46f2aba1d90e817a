#include "shim/stacks/python_lines.h"

#include <stdatomic.h>

#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "analysis/time/units.h"

enum {
    LINE_BITS = 24
};

struct cursor {
    const struct line_table *table;
    size_t at;
    uint8_t bytes[128];
};

static bool has_more(const struct cursor *cursor)
{
    return cursor->at < cursor->table->length;
}

/* 0 past the end. */
static unsigned next_byte(struct cursor *cursor)
{
    const struct line_table *table = cursor->table;
    if (!has_more(cursor))
        return 0;
    if (cursor->at % sizeof(cursor->bytes) == 0)
        peek_bytes(table->peek, cursor->bytes, table->address + cursor->at,
                   shorter(table->length - cursor->at, sizeof(cursor->bytes)));
    return cursor->bytes[cursor->at++ % sizeof(cursor->bytes)];
}

/* What one entry of a table adds. */
struct advance {
    uint32_t bytes;
    int lines;
};

static struct advance next_pair(struct cursor *cursor)
{
    unsigned bytes = next_byte(cursor);
    unsigned lines = next_byte(cursor);
    /* The second is signed, and its lowest value stands for no line. */
    return (struct advance){bytes, lines < 128 ? (int)lines : lines > 128 ? (int)lines - 256 : 0};
}

/* Six bits to a byte, the lowest first, and the very lowest is the sign. */
static int next_signed(struct cursor *cursor)
{
    uint32_t value = 0;
    for (unsigned shift = 0, byte = 64; byte & 64 && shift <= LINE_BITS; shift += 6)
        value |= ((byte = next_byte(cursor)) & 63) << shift;
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/* Only an entry's first byte has its top bit set. The columns that follow it add nothing. */
static struct advance next_location(struct cursor *cursor)
{
    enum {
        SAME_LINE = 10,
        NO_COLUMNS = 13,
        LONG_FORM = 14,
    };
    unsigned first = next_byte(cursor);
    int form = (int)(first >> 3 & 15);
    if (first < 128)
        return (struct advance){0};
    int lines = form == NO_COLUMNS || form == LONG_FORM ? next_signed(cursor)
                : form > SAME_LINE && form < NO_COLUMNS ? form - SAME_LINE
                                                        : 0;
    return (struct advance){((first & 7) + 1) * 2, lines};
}

static int read_line(const struct line_table *table, uint32_t offset)
{
    struct cursor cursor = {table};
    int64_t line = table->first_line;
    for (uint64_t end = 0; end <= offset;) {
        if (!has_more(&cursor) || peek_has_failed(table->peek))
            return -1;
        struct advance advance = table->has_pairs ? next_pair(&cursor) : next_location(&cursor);
        end += advance.bytes;
        line += advance.lines;
    }
    return line >= 0 && line < 1 << LINE_BITS ? (int)line : -1;
}

/* Code that has been freed may be followed by other code at its address, which differs in these. */
static uint64_t identity_of(const struct line_table *table, uint64_t code_hash)
{
    uint64_t marks[12] = {table->address, table->length, (uint64_t)table->first_line, code_hash};
    size_t some = shorter(table->length, 4 * sizeof(*marks));
    peek_bytes(table->peek, marks + 4, table->address, some);
    peek_bytes(table->peek, marks + 8, table->address + table->length - some, some);
    uint64_t identity = 0;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        identity = hash_mix(identity ^ marks[i]);
    return identity;
}

/* A table can be read only from its start, which is slow far into long code. */
int line_table_find(const struct line_table *table, uint32_t offset, uint64_t code_hash)
{
    enum {
        NEAR_OFFSET = 128
    };
    static _Atomic uint64_t lines[1024]; /* each has the top of its key above its line */
    if (offset < NEAR_OFFSET)
        return read_line(table, offset);
    uint64_t key = hash_mix(identity_of(table, code_hash) + offset);
    _Atomic uint64_t *place = &lines[key % COUNT_OF(lines)];
    uint64_t known = atomic_load_explicit(place, memory_order_relaxed);
    if (known >> LINE_BITS == key >> LINE_BITS)
        return (int)(known % (1 << LINE_BITS));
    int line = read_line(table, offset);
    if (line >= 0 && !peek_has_failed(table->peek))
        atomic_store_explicit(place, key >> LINE_BITS << LINE_BITS | (uint64_t)line,
                              memory_order_relaxed);
    return line;
}
