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

static struct label label_of(const struct call *call)
{
    return local.label.name ? local.label : (struct label){call->name, call->caller};
}

/* If the caller is not on the stack, the trail is that one address, with no place. */
static struct trail unwind(struct label label)
{
    struct unwinding unwinding = {.caller = (uintptr_t)label.caller};
    objects_begin_walk();
    _Unwind_Backtrace(add_frame, &unwinding);
    objects_end_walk();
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

static struct site *add_site(const char *call, uint64_t key, const struct trail *trail,
                             const struct python_line *python)
{
    struct text file = {0};
    if (python->file)
        python_add_file(&file, python->file);
    struct word build_ids[MAX_FRAMES];
    struct place place = {call, .python_file = file.data, .python_line = python->line,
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

static struct site *site_on(const char *call, const struct trail *trail,
                            const struct python_line *python)
{
    uint64_t key = hash_mix((uintptr_t)call) ^ python->key;
    for (int i = 0; i < trail->count; i++)
        key = hash_mix(key ^ trail->addresses[i]);
    struct site *site = registry_site(key, NULL);
    return site ? site : add_site(call, key, trail, python);
}

static struct site *native_site(struct label label)
{
    const void *depth = __builtin_frame_address(0);
    struct trails *trails = trails_of(local.thread);
    for (size_t i = 0; trails && i < REMEMBERED_TRAILS; i++) {
        const struct trail *known = &trails->list[i];
        if (known->site && is_on(known, depth) && known->site->place.call == label.name)
            return known->site;
    }
    struct trail trail = unwind(label);
    trail.site = site_on(label.name, &trail, &(struct python_line){0});
    trail.depth = depth;
    if (trails && trail.site)
        trails->list[trails->next++ % REMEMBERED_TRAILS] = trail;
    return trail.site;
}

/* A Python line is one site, by whatever native paths it reaches the driver. */
struct site *site_of(const struct call *call)
{
    struct label label = label_of(call);
    struct python_line python = python_find_line();
    if (!python.file)
        return native_site(label);
    uint64_t key = hash_mix((uintptr_t)label.name) ^ python.key;
    struct site *site = registry_site(key, NULL);
    if (site)
        return site;
    struct trail trail = unwind(label);
    return add_site(label.name, key, &trail, &python);
}

struct site *site_of_launch(const struct call *call)
{
    struct label label = local.launch_label;
    struct trail trail = label.name ? unwind(label) : (struct trail){0};
    if (!trail.places[0]) {
        label = label_of(call);
        trail = unwind(label);
    }
    struct python_line python = python_find_line();
    return site_on(label.name, &trail, &python);
}
