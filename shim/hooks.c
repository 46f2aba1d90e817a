#include "shim/hooks.h"

#include "shim/driver.h"
#include "shim/launches.h"
#include "shim/lookup.h"
#include "shim/observers.h"

struct hot hot = {.shape_epoch = 1, .context_epoch = 1};
_Thread_local struct thread_local_state local __attribute__((tls_model("initial-exec")));
void *_Atomic next_definitions[HOOK_COUNT];
void *_Atomic stood_in_for[HOOK_COUNT];

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* The launch path keeps errno itself, and only on the rare occasions that it calls libc. */
#define GUARDED(...) \
    do {             \
        KEEP_ERRNO;  \
        __VA_ARGS__; \
    } while (0)
#define BARE(...) __VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` and `parameters` bring their own
#define HOOK_BODY(symbol, is_per_thread, RUN, target, arguments, before, after)              \
    __typeof__(&symbol) real = target;                                                       \
    if (!LIKELY(real && !local.inside && driver_watched()))                                  \
        return real ? real arguments : CUDA_ERROR_NOT_INITIALIZED;                           \
    struct call *call = &(struct call){#symbol, __builtin_return_address(0), is_per_thread}; \
    local.inside = true;                                                                     \
    RUN before;                                                                              \
    call->status = real arguments;                                                           \
    RUN after;                                                                               \
    local.inside = false;                                                                    \
    return call->status

#define HOOK_FORM(symbol, is_per_thread, RUN, parameters, arguments, before, after)                \
    EXPORTED CUresult symbol parameters                                                            \
    {                                                                                              \
        HOOK_BODY(symbol, is_per_thread, RUN, next_definition(HOOK_##symbol), arguments, (before), \
                  (after));                                                                        \
    }                                                                                              \
    static CUresult stand_in_##symbol parameters                                                   \
    {                                                                                              \
        HOOK_BODY(symbol, is_per_thread, RUN, stood_in_for[HOOK_##symbol], arguments, (before),    \
                  (after));                                                                        \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include "shim/hooks.def"
#undef HOOK_FORM

const struct hook_info hooks[HOOK_COUNT] = {
#define HOOK_FORM(symbol, ...) {#symbol, stand_in_##symbol},
#include "shim/hooks.def"
#undef HOOK_FORM
};
