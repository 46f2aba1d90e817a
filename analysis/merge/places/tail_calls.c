#include "analysis/merge/places/tail_calls.h"

#include <string.h>

#include "analysis/report/fields.h"

enum {
    MOST_JUMPS_IN_A_ROW = 6,
    MOST_FUNCTIONS = 2000,
};

struct search {
    struct binaries *binaries;
    const json_t *inner;
    const char *call;
    json_t *ways;
    int functions_left;
};

static json_t *frame_at(const json_t *neighbour, uint64_t offset)
{
    return json_pack("{ss ss sI}", "library", member_string(neighbour, NAME(library)), "build_id",
                     member_string(neighbour, NAME(build_id)), "offset", (json_int_t)offset);
}

/* NULL for 0. An offset is that of a return address, so the function's first byte needs one more.
 */
static json_t *start_at(const json_t *neighbour, uint64_t address)
{
    return address ? frame_at(neighbour, address + 1) : NULL;
}

/* What has no symbol is a linker's stub, or in a file too bare to judge. */
static json_t *decode_callee(const struct search *search, const json_t *caller, uint64_t offset)
{
    json_t *frame = frame_at(caller, offset);
    json_t *callee = start_at(caller, binaries_call_target(search->binaries, frame));
    json_decref(frame);
    if (callee && *binaries_symbol(search->binaries, callee))
        return callee;
    json_decref(callee);
    return NULL;
}

/* NULL if it is in neither the caller's file nor that of the inner frame. */
static json_t *callee_of(const struct search *search, const json_t *caller, const json_t *call)
{
    const char *symbol = member_string(call, "callee");
    json_t *callee = start_at(caller, member_count(call, "target"));
    if (!callee && *symbol)
        callee = start_at(caller, binaries_function(search->binaries, caller, symbol));
    if (!callee && *symbol && search->inner)
        callee =
            start_at(search->inner, binaries_function(search->binaries, search->inner, symbol));
    /* A static function that is also inlined somewhere is given with no address and no symbol. */
    if (!callee && *symbol)
        callee = decode_callee(search, caller, member_count(call, NAME(offset)));
    return callee;
}

/* "f.cold" and "f.part.0" are pieces of f. */
static bool is_inner(const struct search *search, const json_t *callee)
{
    if (!search->inner)
        return false;
    const char *one = binaries_symbol(search->binaries, callee);
    const char *other = binaries_symbol(search->binaries, search->inner);
    size_t length = strcspn(one, ".");
    return length == strcspn(other, ".") && strncmp(one, other, length) == 0;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than MOST_JUMPS_IN_A_ROW
static void follow(struct search *search, const json_t *function, json_t *way)
{
    if (json_array_size(way) == MOST_JUMPS_IN_A_ROW || search->functions_left-- <= 0)
        return;
    const json_t *calls = binaries_calls(search->binaries, function);
    size_t i;
    json_t *call;
    json_array_foreach (calls, i, call) {
        if (!json_is_true(json_object_get(call, "tail")))
            continue;
        json_t *callee = callee_of(search, function, call);
        json_array_insert_new(way, 0, frame_at(function, member_count(call, NAME(offset))));
        if (callee ? is_inner(search, callee)
                   : !search->inner && strcmp(member_string(call, "callee"), search->call) == 0)
            json_array_append_new(search->ways, json_copy(way));
        else if (callee)
            follow(search, callee, way);
        json_array_remove(way, 0);
        json_decref(callee);
    }
}
// NOLINTEND(misc-no-recursion)

static json_t *called_by(const struct search *search, const json_t *frame)
{
    const json_t *calls = binaries_calls(search->binaries, frame);
    size_t i;
    json_t *call;
    json_array_foreach (calls, i, call)
        if (member_count(call, NAME(offset)) == member_count(frame, NAME(offset)))
            return callee_of(search, frame, call);
    return decode_callee(search, frame, member_count(frame, NAME(offset)));
}

struct skipped skipped_between(struct binaries *binaries, const json_t *frame, const json_t *inner,
                               const char *call)
{
    struct search search = {binaries, inner, call, json_array(), MOST_FUNCTIONS};
    json_t *callee = called_by(&search, frame);
    if (callee && (!*binaries_symbol(binaries, callee) || is_inner(&search, callee))) {
        json_decref(callee);
        callee = NULL;
    }
    if (callee) {
        json_t *way = json_array();
        follow(&search, callee, way);
        json_decref(way);
    }
    return (struct skipped){callee, search.ways};
}

void skipped_free(struct skipped *skipped)
{
    json_decref(skipped->callee);
    json_decref(skipped->ways);
}
