/* Telling a stack that has been unwound before. Here a stack is two words of an array. */
#include "shim/callsite/known_stacks.h"
#include "tests/support/harness.h"

static const char call[] = "cuStreamSynchronize";
static uintptr_t memory[2];
static struct site sites[2 * MOST_KNOWN_STACKS];
static struct known_stacks *known;

/* All paths have the same depth and inner frame, as the lines of one function do. */
static struct call_stack go_by(unsigned path)
{
    memory[0] = 1;
    memory[1] = 100 + path;
    sites[path].place.call = call;
    return (struct call_stack){memory, &sites[path], 2, {1, 100 + path}, {&memory[0], &memory[1]}};
}

static void add(unsigned path, unsigned epoch)
{
    struct call_stack stack = go_by(path);
    known_stacks_add(&known, &stack, epoch);
}

static struct site *find(unsigned path, unsigned epoch)
{
    go_by(path);
    return known_stacks_find(known, memory, call, epoch);
}

Test(known_stacks, hundreds_are_told_apart_in_any_order)
{
    for (unsigned path = 0; path < MOST_KNOWN_STACKS; path++) {
        cr_assert_null(find(path, 0));
        add(path, 0);
    }
    for (unsigned stride = 1; stride < 10; stride += 2)
        for (unsigned i = 0; i < 2 * MOST_KNOWN_STACKS; i++) {
            unsigned path = i * stride % MOST_KNOWN_STACKS;
            cr_assert_eq(find(path, 0), &sites[path]);
        }
}

Test(known_stacks, the_oldest_give_way)
{
    for (unsigned path = 0; path < MOST_KNOWN_STACKS + 10; path++)
        add(path, 0);
    for (unsigned path = 0; path < MOST_KNOWN_STACKS + 10; path++)
        cr_assert_eq(find(path, 0), path < 10 ? NULL : &sites[path]);
}

Test(known_stacks, another_depth_or_call_is_another_stack)
{
    add(0, 0);
    cr_assert_null(known_stacks_find(known, &memory[1], call, 0));
    cr_assert_null(known_stacks_find(known, memory, "cuMemcpy", 0));
    cr_assert_eq(find(0, 0), &sites[0]);
}

Test(known_stacks, none_outlives_the_unloading_of_a_library)
{
    for (unsigned path = 0; path < 20; path++)
        add(path, 0);
    cr_assert_null(find(3, 1));
    add(30, 1);
    cr_assert_null(find(3, 1));
    cr_assert_eq(find(30, 1), &sites[30]);
}

Test(known_stacks, one_that_cannot_be_recognised_is_not_kept)
{
    struct call_stack stack = go_by(0);
    stack.places[1] = NULL;
    known_stacks_add(&known, &stack, 0);
    cr_assert_null(known);
}
