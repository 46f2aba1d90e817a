/* Finds the operator whose code holds an address of libtorch, from that library's exports. */
#pragma once

#include "shim/os/objects.h"

/* All zero is empty. */
struct operator_index {
    const void *library; /* its dynamic section */
    size_t count, room;
    struct exported *rows; /* by address */
};

/* Its symbol, or NULL. The first call reads all of the library's symbols, in a few milliseconds. */
const char *operator_at(struct operator_index *index, const struct object *object,
                        uintptr_t address);
