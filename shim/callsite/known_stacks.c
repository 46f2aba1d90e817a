#include "shim/callsite/known_stacks.h"

#include <stdlib.h>

enum {
    FIRST_ROOM = 8,
    FRAME_ALIGNMENT = 16,
};

struct known_stacks {
    unsigned epoch, count, room;
    unsigned oldest; /* which gives way once the list is full */
    unsigned latest;
    uint16_t by_depth[MOST_KNOWN_STACKS]; /* the last to be found at each depth */
    struct known_stack {
        unsigned successor; /* the one that came next last time */
        struct call_stack stack;
    } list[];
};

__attribute__((no_sanitize("address"))) static bool is_on(const struct call_stack *stack)
{
    for (int i = 0; stack->places[i] && *stack->places[i] == stack->addresses[i];)
        if (++i == stack->count)
            return true;
    return false;
}

/* Only at the same depth is it safe to read the places. */
static bool matches(const struct call_stack *stack, const void *depth, const char *call)
{
    return stack->depth == depth && is_on(stack) && stack->site->place.call == call;
}

static uint16_t *last_at(struct known_stacks *stacks, const void *depth)
{
    return &stacks->by_depth[(uintptr_t)depth / FRAME_ALIGNMENT % MOST_KNOWN_STACKS];
}

static struct site *go_to(struct known_stacks *stacks, unsigned index)
{
    stacks->list[stacks->latest].successor = index;
    stacks->latest = index;
    *last_at(stacks, stacks->list[index].stack.depth) = (uint16_t)index;
    return stacks->list[index].stack.site;
}

/* Programs repeat themselves, so there is seldom a search. */
struct site *known_stacks_find(struct known_stacks *stacks, const void *depth, const char *call,
                               unsigned epoch)
{
    if (!stacks || stacks->epoch != epoch)
        return NULL;
    unsigned expected = stacks->list[stacks->latest].successor;
    if (matches(&stacks->list[expected].stack, depth, call))
        return go_to(stacks, expected);
    expected = *last_at(stacks, depth);
    if (matches(&stacks->list[expected].stack, depth, call))
        return go_to(stacks, expected);
    for (unsigned i = 0; i < stacks->count; i++)
        if (matches(&stacks->list[i].stack, depth, call))
            return go_to(stacks, i);
    return NULL;
}

/* If memory is short, the list stays as it is. */
static struct known_stacks *with_room(struct known_stacks *stacks, unsigned epoch)
{
    if (stacks && stacks->epoch != epoch)
        *stacks = (struct known_stacks){epoch, .room = stacks->room};
    if (stacks && (stacks->count < stacks->room || stacks->room == MOST_KNOWN_STACKS))
        return stacks;
    struct known_stacks head = stacks ? *stacks : (struct known_stacks){epoch};
    head.room = stacks ? 2 * stacks->room : FIRST_ROOM;
    struct known_stacks *grown = realloc(stacks, sizeof(head) + head.room * sizeof(*head.list));
    if (!grown)
        return stacks;
    *grown = head;
    return grown;
}

void known_stacks_add(struct known_stacks **stacks, const struct call_stack *stack, unsigned epoch)
{
    /* One that does not match now never will, and would only lengthen each search. */
    if (!stack->site || !is_on(stack))
        return;
    struct known_stacks *known = *stacks = with_room(*stacks, epoch);
    if (!known)
        return;
    unsigned index = known->count < known->room ? known->count++ : known->oldest++ % known->room;
    known->list[index] = (struct known_stack){index, *stack};
    go_to(known, index);
}
