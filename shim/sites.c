#include "shim/sites.h"

#include <stdlib.h>
#include <unwind.h>

#include "analysis/core/owners.h"
#include "shim/identity.h"
#include "shim/nvtx.h"
#include "shim/objects.h"
#include "shim/python.h"
#include "shim/registry.h"
#include "shim/threads.h"

enum {
    REMEMBERED_TRAILS = 32,
    MOST_FRAMES_BEFORE_CALLER = 24,
};

/*
 * Return addresses, and where on the stack each one lay. If a later call starts from the same depth
 * and finds the same addresses in the same places, it has come the same way.
 */
struct trail {
    const void *depth;
    int count;
    uintptr_t addresses[MAX_FRAMES];
    const uintptr_t *places[MAX_FRAMES];
    struct site *site;
};

struct trails {
    unsigned next, epoch;
    struct trail list[REMEMBERED_TRAILS];
};

struct unwinding {
    struct trail trail;
    uintptr_t caller;
    int skipped;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct unwinding *unwinding = data;
    struct trail *trail = &unwinding->trail;
    uintptr_t address = _Unwind_GetIP(context);
    if (!trail->count && address != unwinding->caller)
        return ++unwinding->skipped < MOST_FRAMES_BEFORE_CALLER ? _URC_NO_REASON
                                                                : _URC_END_OF_STACK;
    if (!address)
        return _URC_END_OF_STACK;
    trail->addresses[trail->count] = address;
    /* Where an x86 call pushes it. Elsewhere the check fails, and every call unwinds. */
    trail->places[trail->count++] = (const uintptr_t *)_Unwind_GetCFA(context) - 1;
    return trail->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static uintptr_t caller_of(const struct call *call)
{
    return (uintptr_t)(local.label ? local.label_caller : call->caller);
}

static struct trail unwind(const struct call *call)
{
    struct unwinding unwinding = {.caller = caller_of(call)};
    _Unwind_Backtrace(add_frame, &unwinding);
    if (!unwinding.trail.count)
        unwinding.trail = (struct trail){.count = 1, .addresses = {unwinding.caller}};
    return unwinding.trail;
}

__attribute__((no_sanitize("address"))) static bool is_on(const struct trail *trail,
                                                          const void *depth)
{
    for (int i = 0;
         trail->depth == depth && trail->places[i] && *trail->places[i] == trail->addresses[i];)
        if (++i == trail->count)
            return true;
    return false;
}

static void describe_frames(const struct trail *trail, struct place *place, struct word *build_ids)
{
    for (int i = 0; i < trail->count; i++) {
        struct object object;
        if (!object_at((const void *)trail->addresses[i], &object) || object_is_shim(&object) ||
            (i + 1 < trail->count &&
             strncmp(base_name(object.path), "libcudart", strlen("libcudart")) == 0))
            continue;
        build_ids[i] = object_build_id(&object);
        place->frames[place->frame_count++] = (struct frame){
            object.path[0] ? object.path : identity_program(),
            build_ids[i].s[0] ? build_ids[i].s : NULL, trail->addresses[i] - object.base};
    }
    if (!place->frame_count)
        place->frames[place->frame_count++] = (struct frame){"(generated code)", NULL, 0};
}

static const char *name_of(const struct call *call)
{
    return local.label ? local.label : call->name;
}

static struct site *add_site(const struct call *call, uint64_t key, const struct trail *trail,
                             const struct python_line *python)
{
    struct text file = {0};
    if (python->file)
        python_add_file(&file, python->file);
    struct word build_ids[MAX_FRAMES];
    struct place place = {name_of(call), .python_file = file.data, .python_line = python->line,
                          .package_depth = python->package_depth, .range = nvtx_current_range()};
    describe_frames(trail, &place, build_ids);
    struct site *site = registry_site(key, &place);
    text_free(&file);
    return site;
}

static struct trails *trails_of(struct thread *thread)
{
    if (thread && !thread->trails)
        thread->trails = calloc(1, sizeof(*thread->trails));
    struct trails *trails = thread ? thread->trails : NULL;
    if (trails && trails->epoch != hot.unload_epoch) {
        memset(trails, 0, sizeof(*trails));
        trails->epoch = hot.unload_epoch;
    }
    return trails;
}

static struct site *native_site(const struct call *call, uint64_t key)
{
    const void *depth = __builtin_frame_address(0);
    struct trails *trails = trails_of(local.thread);
    for (size_t i = 0; trails && i < REMEMBERED_TRAILS; i++)
        if (trails->list[i].site && is_on(&trails->list[i], depth) &&
            trails->list[i].site->place.call == name_of(call))
            return trails->list[i].site;
    struct trail trail = unwind(call);
    for (int i = 0; i < trail.count; i++)
        key = hash_mix(key ^ trail.addresses[i]);
    trail.site = registry_site(key, NULL);
    if (!trail.site)
        trail.site = add_site(call, key, &trail, &(struct python_line){0});
    trail.depth = depth;
    if (trails && trail.site)
        trails->list[trails->next++ % REMEMBERED_TRAILS] = trail;
    return trail.site;
}

/* Python sites with the same line are one, unless `detail` differs. */
static struct site *find_site(const struct call *call, uintptr_t detail)
{
    uint64_t key = hash_mix((uintptr_t)name_of(call));
    struct python_line python = python_find_line();
    if (!python.file)
        return native_site(call, key);
    key = hash_mix(key ^ detail) ^ python.key;
    struct site *site = registry_site(key, NULL);
    if (site)
        return site;
    struct trail trail = unwind(call);
    return add_site(call, key, &trail, &python);
}

struct site *site_of(const struct call *call)
{
    return find_site(call, 0);
}

struct site *site_of_launch(const struct call *call)
{
    return find_site(call, caller_of(call));
}
