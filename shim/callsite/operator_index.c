#include "shim/callsite/operator_index.h"

#include <stdlib.h>

#include "analysis/run/stacks/operators.h"

/* Returns true, which ends the search, if memory is short. */
static bool add_if_operator(const struct exported *function, void *data)
{
    struct operator_index *index = data;
    if (!is_in_operators_scope(function->name))
        return false;
    if (index->count == index->room) {
        void *rows = realloc(index->rows, (2 * index->room + 64) * sizeof(*index->rows));
        if (!rows)
            return true;
        index->rows = rows;
        index->room = 2 * index->room + 64;
    }
    index->rows[index->count++] = *function;
    return false;
}

static int by_address(const void *first, const void *second)
{
    const struct exported *a = first;
    const struct exported *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static int against_range(const void *address, const void *row)
{
    const struct exported *function = row;
    return (uintptr_t)address < function->start
               ? -1
               : (uintptr_t)address - function->start >= function->size;
}

const char *operator_at(struct operator_index *index, const struct object *object,
                        uintptr_t address)
{
    if (!starts_with(base_name(object->path), "libtorch_cpu"))
        return NULL;
    if (index->library != object->dynamic) {
        index->library = object->dynamic;
        index->count = 0;
        object_find_function(object, add_if_operator, index);
        if (index->count)
            qsort(index->rows, index->count, sizeof(*index->rows), by_address);
    }
    const struct exported *found = index->count
                                       ? bsearch((const void *)address, index->rows, index->count,
                                                 sizeof(*index->rows), against_range)
                                       : NULL;
    return found && is_operator_symbol(found->name) ? found->name : NULL;
}
