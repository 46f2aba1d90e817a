#include "shim/intercept/entry_points.h"

#include "shim/callsite/sites.h"
#include "shim/hooks/failures.h"
#include "shim/hooks/graphs.h"
#include "shim/hooks/launches.h"
#include "shim/hooks/lifetimes.h"
#include "shim/hooks/memory.h"
#include "shim/hooks/resources.h"
#include "shim/hooks/streams.h"
#include "shim/hooks/waits.h"
#include "shim/process/gaps.h"
#include "shim/track/captures.h"
#include "shim/track/images.h"

static void on_proc_address(const struct call *call, const char *name, void **found);

/*
 * A thread can leave the driver without returning: it is cancelled there, or jumps out. A call that
 * really is nested lies deeper in the stack than the one in progress, whose frame is still intact.
 */
RARE __attribute__((noinline, no_sanitize("address"))) static bool call_was_left(const void *frame)
{
    const volatile uintptr_t *mark = local.driver_call.mark;
    if (!mark ||
        ((uintptr_t)frame < (uintptr_t)local.driver_call.frame && *mark == (uintptr_t)mark))
        return false;
    local.driver_call.mark = NULL;
    local.inside = false;
    return true;
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define GUARDED(...) \
    do {             \
        KEEP_ERRNO;  \
        __VA_ARGS__; \
    } while (0)

#define WITH_LAUNCH(observer, expression) observer(call, (const struct launch[]){expression})
#define THIS_CALL(symbol, is_per_thread) \
    (&(struct call){#symbol, __builtin_return_address(0), is_per_thread, was_looked_up})

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` and `parameters` bring their own
#define NO_SHORT_CUT(...)
#define IF_WARM(symbol, is_per_thread, expression, arguments)              \
    if (LIKELY(real && prepare_warm_launch(is_per_thread, expression))) {  \
        local.inside = true;                                               \
        CUresult status = real arguments;                                  \
        note_launched(local.thread);                                       \
        if (LIKELY(status == CUDA_SUCCESS)) {                              \
            queue_commit_unstamped(local.thread);                          \
        } else {                                                           \
            struct call *call = THIS_CALL(symbol, is_per_thread);          \
            call->status = status;                                         \
            GUARDED(on_failure(call); WITH_LAUNCH(on_launch, expression)); \
        }                                                                  \
        local.inside = false;                                              \
        return status;                                                     \
    }

#define HOOK_BODY(target, symbol, is_per_thread, SHORT_CUT, expression, arguments, before, after) \
    __typeof__(&symbol) real = target;                                                            \
    SHORT_CUT(symbol, is_per_thread, expression, arguments)                                       \
    if (!real || (local.inside && !call_was_left(__builtin_dwarf_cfa())) || !driver_watched())    \
        return real ? real arguments : CUDA_ERROR_NOT_INITIALIZED;                                \
    struct call *call = THIS_CALL(symbol, is_per_thread);                                         \
    local.inside = true;                                                                          \
    GUARDED(before);                                                                              \
    volatile uintptr_t mark = (uintptr_t)&mark;                                                   \
    local.driver_call = (struct driver_call){__builtin_dwarf_cfa(), &mark};                       \
    note_in_call(call->name, call->site);                                                         \
    call->status = call->was_replaced ? CUDA_SUCCESS : real arguments;                            \
    local.driver_call.mark = NULL;                                                                \
    note_in_call(NULL, NULL);                                                                     \
    if (call->status != CUDA_SUCCESS)                                                             \
        GUARDED(on_failure(call));                                                                \
    GUARDED(after);                                                                               \
    local.inside = false;                                                                         \
    return call->status

#define ENTRANCE(name, is_stand_in, target, symbol, is_per_thread, SHORT_CUT, expression, \
                 parameters, ...)                                                         \
    CUresult name parameters                                                              \
    {                                                                                     \
        const bool was_looked_up = is_stand_in;                                           \
        HOOK_BODY(target, symbol, is_per_thread, SHORT_CUT, expression, __VA_ARGS__);     \
    }

// clang-format off
#define HOOK_FORM(symbol, ...) \
    EXPORTED ENTRANCE(symbol, false, next_definition(HOOK_##symbol), symbol, __VA_ARGS__) \
    static ENTRANCE(first_for_##symbol, true, stood_in_for[HOOK_##symbol][0], symbol, __VA_ARGS__) \
    static ENTRANCE(second_for_##symbol, true, stood_in_for[HOOK_##symbol][1], symbol, __VA_ARGS__)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
#include "shim/hooks/hooks.def"
#undef HOOK_FORM

static void *const stand_ins[HOOK_COUNT][STAND_INS] = {
#define HOOK_FORM(symbol, ...) {first_for_##symbol, second_for_##symbol},
#include "shim/hooks/hooks.def"
#undef HOOK_FORM
};

void *stand_in_for(enum hook hook, void *real)
{
    for (int i = 0; i < STAND_INS; i++) {
        void *known = NULL;
        if (atomic_compare_exchange_strong(&stood_in_for[hook][i], &known, real) || known == real)
            return stand_ins[hook][i];
    }
    note_gap(GAP_UNKNOWN_ENTRY);
    return real;
}

/* One name has several forms, and only the address that the driver returned tells which. */
static void on_proc_address(const struct call *call, const char *name, void **found)
{
    /* The runtime, and nothing else, begins by asking for the empty name. */
    if (name && !*name)
        sites_note_runtime(call->caller);
    if (call->status != CUDA_SUCCESS || !name || !found || !*found)
        return;
    size_t length = strlen(name);
    bool is_launch = false;
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++) {
        const char *form = hook_names[hook];
        if (strncmp(form, name, length) != 0 || (form[length] && form[length] != '_'))
            continue;
        if (is_export_of_a_driver(hook, *found)) {
            *found = stand_in_for(hook, *found);
            return;
        }
        is_launch |= strstr(name, "Launch") != NULL;
    }
    if (is_launch && !is_in_shim(*found))
        note_gap(GAP_UNKNOWN_ENTRY);
}
