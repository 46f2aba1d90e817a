#include "shim/callsite/sites.h"

#include <stdlib.h>
#include <unwind.h>

#include "analysis/run/kernels/owners.h"
#include "shim/callsite/known_stacks.h"
#include "shim/callsite/nvtx.h"
#include "shim/callsite/python.h"
#include "shim/os/forks.h"
#include "shim/os/objects.h"
#include "shim/process/identity.h"
#include "shim/process/shared_catalog.h"

enum {
    MOST_FRAMES_BEFORE_CALLER = 48,
    MOST_LIBRARY_FRAMES = 40,
};

struct unwinding {
    uintptr_t caller;
    int skipped, count, limit;
    uintptr_t addresses[MAX_FRAMES + MOST_LIBRARY_FRAMES];
    const uintptr_t *places[MAX_FRAMES + MOST_LIBRARY_FRAMES];
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct unwinding *found = data;
    uintptr_t address = _Unwind_GetIP(context);
    if (!found->count && address != found->caller)
        return ++found->skipped < MOST_FRAMES_BEFORE_CALLER ? _URC_NO_REASON : _URC_END_OF_STACK;
    if (!address)
        return _URC_END_OF_STACK;
    found->addresses[found->count] = address;
    /* Where an x86 call pushes it. Elsewhere the check fails, and every call unwinds. */
    found->places[found->count++] = (const uintptr_t *)_Unwind_GetCFA(context) - 1;
    return found->count < found->limit ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void find_frames(struct unwinding *found, int limit)
{
    found->skipped = found->count = 0;
    found->limit = limit;
    forks_hold_off();
    _Unwind_Backtrace(add_frame, found);
    forks_allow();
}

static bool is_shared_runtime(const struct object *object)
{
    return starts_with(base_name(object->path), "libcudart");
}

/* The first frame from `at` on that lies outside the runtime, and with `libraries` outside those.
 */
static int frame_past(const struct unwinding *found, int at, bool libraries)
{
    struct object object = {0};
    for (; at < found->count; at++) {
        uintptr_t address = found->addresses[at];
        if (address >= object.start && address < object.end)
            continue;
        if (!object_at((const void *)address, &object) ||
            !(is_shared_runtime(&object) || object_is_shim(&object) ||
              (libraries && is_called_library(object.path))))
            break;
    }
    return at;
}

static struct label label_of(const struct call *call)
{
    return local.label.name ? local.label : (struct label){call->name, call->caller};
}

/* If the caller is not on the stack, the stack is that one address, with no place. */
static struct call_stack unwind(struct label label)
{
    struct unwinding found = {.caller = (uintptr_t)label.caller};
    find_frames(&found, MAX_FRAMES);
    if (!found.count)
        return (struct call_stack){.count = 1, .addresses = {found.caller}};
    int inner = frame_past(&found, 0, false);
    int outer = frame_past(&found, inner, true);
    if (outer > inner && found.count == MAX_FRAMES) {
        find_frames(&found, COUNT_OF(found.addresses));
        outer = frame_past(&found, inner, true);
    }
    struct call_stack stack = {
        .entry = outer > inner && outer < found.count ? found.addresses[outer - 1] : 0};
    for (int i = stack.entry ? inner : 0; i < found.count && stack.count < MAX_FRAMES;
         i = stack.entry && i == inner ? outer : i + 1) {
        stack.addresses[stack.count] = found.addresses[i];
        stack.places[stack.count++] = found.places[i];
    }
    return stack;
}

/* A mangled name is not one of those that the library's manual gives. */
static const char *entry_of(const struct call_stack *stack)
{
    struct object object;
    const char *call = (const char *)stack->entry - 1;
    const char *name =
        stack->entry && object_at(call, &object) ? object_function_at(&object, call) : NULL;
    return name && *name != '_' ? name : NULL;
}

static void describe_frames(const struct call_stack *stack, struct place *place,
                            struct word *build_ids)
{
    for (int i = 0; i < stack->count; i++) {
        struct object object;
        if (!object_at((const void *)stack->addresses[i], &object) || object_is_shim(&object) ||
            (i + 1 < stack->count && is_shared_runtime(&object)))
            continue;
        build_ids[i] = object_build_id(&object);
        place->frames[place->frame_count++] = (struct frame){
            object.path[0] ? object.path : identity_program(),
            build_ids[i].s[0] ? build_ids[i].s : NULL, stack->addresses[i] - object.base};
    }
    if (!place->frame_count)
        place->frames[place->frame_count++] = (struct frame){"(generated code)", NULL, 0};
}

/* An address in each copy of the CUDA runtime. nvcc links one into each program and library. */
static const void *_Atomic runtimes[64];
static atomic_uint runtime_count;

void sites_note_runtime(const void *address)
{
    runtimes[runtime_count++ % COUNT_OF(runtimes)] = address;
}

static bool is_in_a_runtime(const void *address)
{
    struct object object;
    bool found = runtime_count && object_at(address, &object);
    for (size_t i = 0; found && i < COUNT_OF(runtimes); i++)
        if (object_holds(&object, runtimes[i]))
            return true;
    return false;
}

static struct site *add_site(const struct call *call, const char *name, uint64_t key,
                             const struct call_stack *stack, const struct python_line *python)
{
    struct python_words words = {0};
    struct word build_ids[MAX_FRAMES];
    struct place place = {name, entry_of(stack),
                          .by_runtime = call->was_looked_up && is_in_a_runtime(call->caller),
                          .range = nvtx_current_range()};
    python_describe(python, &place, &words);
    describe_frames(stack, &place, build_ids);
    struct site *site = shared_catalog_site(key, &place);
    python_words_free(&words);
    return site;
}

static struct site *site_on(const struct call *call, const char *name,
                            const struct call_stack *stack, const struct python_line *python)
{
    uint64_t key = hash_mix((uintptr_t)name) ^ python->key;
    for (int i = 0; i < stack->count; i++)
        key = hash_mix(key ^ stack->addresses[i]);
    struct site *site = shared_catalog_site(key, NULL);
    return site ? site : add_site(call, name, key, stack, python);
}

static struct site *native_site(const struct call *call, struct label label,
                                struct known_stacks **remembered)
{
    const void *depth = __builtin_frame_address(0);
    unsigned epoch = hot.unload_epoch;
    struct site *site = known_stacks_find(*remembered, depth, label.name, epoch);
    if (site)
        return site;
    struct call_stack stack = unwind(label);
    stack.site = site_on(call, label.name, &stack, &(struct python_line){0});
    stack.depth = depth;
    known_stacks_add(remembered, &stack, epoch);
    return stack.site;
}

static atomic_bool has_had_python;

/* A Python line is one site, by whatever native paths it reaches the driver. */
static struct site *python_site(const struct call *call, const struct python_line *python)
{
    struct label label = label_of(call);
    if (!has_had_python)
        has_had_python = true;
    uint64_t key = hash_mix((uintptr_t)label.name) ^ python->key;
    struct site *site = shared_catalog_site(key, NULL);
    if (site)
        return site;
    struct call_stack stack = unwind(label);
    return add_site(call, label.name, key, &stack, python);
}

struct site *site_of(const struct call *call, struct known_stacks **remembered)
{
    struct python_line python = python_find_line();
    return python.code ? python_site(call, &python) : native_site(call, label_of(call), remembered);
}

struct site *users_site_of(const struct call *call, struct known_stacks **remembered)
{
    struct python_line python = python_find_line();
    if (python.code)
        return python_site(call, &python);
    return has_had_python ? NULL : native_site(call, label_of(call), remembered);
}

struct site *site_in_backward(const struct call *call, struct known_stacks **remembered)
{
    struct peek *peek = python_find_line().code ? NULL : calloc(1, sizeof(*peek));
    struct python_line python = peek ? python_find_backward(peek) : (struct python_line){0};
    struct site *site = python.code ? python_site(call, &python) : site_of(call, remembered);
    free(peek);
    return site;
}

bool sites_are_in_python(void)
{
    return has_had_python;
}

struct site *site_of_launch(const struct call *call)
{
    struct label label = local.launch_label;
    struct call_stack stack = label.name ? unwind(label) : (struct call_stack){0};
    if (!stack.places[0]) {
        label = label_of(call);
        stack = unwind(label);
    }
    struct python_line python = python_find_line();
    if (python.code)
        has_had_python = true;
    return site_on(call, label.name, &stack, &python);
}

const void *caller_outside(const void *inside)
{
    struct unwinding found = {.caller = (uintptr_t)inside};
    struct object object;
    if (!object_at(inside, &object))
        return inside;
    find_frames(&found, COUNT_OF(found.addresses));
    for (int i = 0; i < found.count; i++)
        if (!object_holds(&object, (const void *)found.addresses[i]))
            return (const void *)found.addresses[i];
    return inside;
}
