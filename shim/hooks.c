#include "shim/hooks.h"

#include "shim/driver.h"
#include "shim/launches.h"
#include "shim/lookup.h"
#include "shim/observers.h"

struct hot hot = {.shape_epoch = 1, .context_epoch = 1, .only_context = NO_CONTEXT};
_Thread_local struct thread_local_state local __attribute__((tls_model("initial-exec")));
void *_Atomic next_definitions[HOOK_COUNT];
void *_Atomic stood_in_for[HOOK_COUNT][STAND_INS];

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define GUARDED(...) \
    do {             \
        KEEP_ERRNO;  \
        __VA_ARGS__; \
    } while (0)

#define WITH_LAUNCH(observer, expression) observer(call, (const struct launch[]){expression})
#define THIS_CALL(symbol, is_per_thread) \
    (&(struct call){#symbol, __builtin_return_address(0), is_per_thread})

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` and `parameters` bring their own
#define NO_SHORT_CUT(...)
#define IF_WARM(symbol, is_per_thread, expression, arguments)             \
    if (LIKELY(real && prepare_warm_launch(is_per_thread, expression))) { \
        local.inside = true;                                              \
        CUresult status = real arguments;                                 \
        if (LIKELY(status == CUDA_SUCCESS)) {                             \
            journal_commit_unstamped(local.thread);                       \
        } else {                                                          \
            struct call *call = THIS_CALL(symbol, is_per_thread);         \
            call->status = status;                                        \
            GUARDED(WITH_LAUNCH(on_launch, expression));                  \
        }                                                                 \
        local.inside = false;                                             \
        return status;                                                    \
    }

#define HOOK_BODY(target, symbol, is_per_thread, SHORT_CUT, expression, arguments, before, after) \
    __typeof__(&symbol) real = target;                                                            \
    SHORT_CUT(symbol, is_per_thread, expression, arguments)                                       \
    if (!real || local.inside || !driver_watched())                                               \
        return real ? real arguments : CUDA_ERROR_NOT_INITIALIZED;                                \
    struct call *call = THIS_CALL(symbol, is_per_thread);                                         \
    local.inside = true;                                                                          \
    GUARDED(before);                                                                              \
    call->status = real arguments;                                                                \
    GUARDED(after);                                                                               \
    local.inside = false;                                                                         \
    return call->status

#define ENTRANCE(name, target, symbol, is_per_thread, SHORT_CUT, expression, parameters, ...) \
    CUresult name parameters                                                                  \
    {                                                                                         \
        HOOK_BODY(target, symbol, is_per_thread, SHORT_CUT, expression, __VA_ARGS__);         \
    }
#define HOOK_FORM(symbol, is_per_thread, SHORT_CUT, expression, ...)                              \
    EXPORTED ENTRANCE(                                                                            \
        symbol, next_definition(HOOK_##symbol), symbol, is_per_thread, SHORT_CUT, expression,     \
        __VA_ARGS__) static ENTRANCE(first_for_##symbol, stood_in_for[HOOK_##symbol][0], symbol,  \
                                     is_per_thread, SHORT_CUT, expression,                        \
                                     __VA_ARGS__) static ENTRANCE(second_for_##symbol,            \
                                                                  stood_in_for[HOOK_##symbol][1], \
                                                                  symbol, is_per_thread,          \
                                                                  SHORT_CUT, expression,          \
                                                                  __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
#include "shim/hooks.def"
#undef HOOK_FORM

const struct hook_info hooks[HOOK_COUNT] = {
#define HOOK_FORM(symbol, ...) {#symbol, {first_for_##symbol, second_for_##symbol}},
#include "shim/hooks.def"
#undef HOOK_FORM
};
