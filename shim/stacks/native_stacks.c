#include "shim/stacks/native_stacks.h"

#include <limits.h>

#include "analysis/run/kernels/owners.h"
#include "shim/os/objects.h"
#include "shim/os/sanitizers.h"
#include "shim/process/identity.h"
#include "shim/stacks/native.h"

enum {
    DEEPEST_NATIVE = 64
};

/* A copy, since the object may be unloaded as soon as the visit is over. */
struct holder {
    uintptr_t address, base;
    bool is_shim;
    struct word build_id;
    char path[PATH_MAX];
};

static bool copy_if_holder(const struct object *object, void *data)
{
    struct holder *holder = data;
    if (!object_holds(object, (const void *)(holder->address - 1)))
        return false;
    struct text path = TEXT_IN(holder->path);
    text_add(&path, object->path);
    holder->base = object->base;
    holder->is_shim = object_is_shim(object);
    holder->build_id = object_build_id(object);
    return true;
}

static bool push_frame(struct stack_tree *tree, uintptr_t address, struct native_stack *native)
{
    struct holder holder;
    holder.address = address;
    begin_calling_out();
    bool is_found = objects_visit(copy_if_holder, &holder);
    end_calling_out();
    native->is_in_a_hook |= is_found && holder.is_shim;
    if (!is_found || holder.is_shim)
        return true;
    const char *path = holder.path[0] ? holder.path : identity_program();
    const struct function *function = tree_function(
        tree, (struct function_key){holder.build_id.s, path, FRAME_NATIVE, is_users_library(path)});
    return !function || tree_push(tree, &native->stack, function, address - holder.base);
}

struct native_stack native_stack_on(struct stack *below, struct stack_tree *tree, struct peek *peek,
                                    int thread)
{
    struct native_stack native = {below};
    uintptr_t addresses[DEEPEST_NATIVE];
    size_t count = native_stack_read(peek, thread, addresses, DEEPEST_NATIVE);
    while (count && !native.is_lost)
        native.is_lost = !push_frame(tree, addresses[--count], &native);
    return native;
}
