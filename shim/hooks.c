#include "shim/hooks.h"

#include <errno.h>

#include "shim/driver.h"
#include "shim/lookup.h"
#include "shim/observers.h"

_Thread_local struct thread_local_state local __attribute__((tls_model("initial-exec")));
void *_Atomic next_definitions[HOOK_COUNT];
void *_Atomic stood_in_for[HOOK_COUNT];

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* The host must find errno as the driver alone would have left it. */
#define OBSERVE(what)            \
    do {                         \
        int saved_errno = errno; \
        what;                    \
        errno = saved_errno;     \
    } while (0)

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` and `parameters` bring their own
#define FORWARD(symbol, is_per_thread, target, arguments, before, after)                      \
    __typeof__(&symbol) real = target;                                                        \
    if (!real)                                                                                \
        return CUDA_ERROR_NOT_INITIALIZED;                                                    \
    if (local.inside || !driver_watched())                                                    \
        return real arguments;                                                                \
    struct call *call = &(struct call){                                                       \
        .name = #symbol, .caller = __builtin_return_address(0), .per_thread = is_per_thread}; \
    local.inside = true;                                                                      \
    OBSERVE(before);                                                                          \
    call->status = real arguments;                                                            \
    OBSERVE(after);                                                                           \
    local.inside = false;                                                                     \
    return call->status

#define HOOK_FORM(symbol, is_per_thread, parameters, ...)                            \
    EXPORTED CUresult symbol parameters                                              \
    {                                                                                \
        FORWARD(symbol, is_per_thread, next_definition(HOOK_##symbol), __VA_ARGS__); \
    }                                                                                \
    static CUresult stand_in_##symbol parameters                                     \
    {                                                                                \
        FORWARD(symbol, is_per_thread, stood_in_for[HOOK_##symbol], __VA_ARGS__);    \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include "shim/hooks.def"
#undef HOOK_FORM

const struct hook_info hooks[HOOK_COUNT] = {
#define HOOK_FORM(symbol, ...) {#symbol, stand_in_##symbol},
#include "shim/hooks.def"
#undef HOOK_FORM
};
