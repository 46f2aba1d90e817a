/*
 * Labels for calls of the shared runtime: its name and caller are more use to a reader than the
 * driver call behind it. Nothing is counted here.
 *
 * Each wrapper is exported under the symbol versions of the runtimes whose signatures are known,
 * and never as a default. So the linker keeps CUDA 12 and 13 callers apart for us, any other
 * runtime is not touched, and dlsym does not find these names in a process that lacks them.
 */
#include <driver_types.h>

#include "shim/intercept/routes.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` and `parameters` bring their own
#define WHILE_IT_RUNS(symbol, arguments)           \
    if (local.label.name)                          \
        return real arguments;                     \
    local.label = (struct label){#symbol, caller}; \
    cudaError_t status = real arguments;           \
    local.label.name = NULL;                       \
    return status
/* Ends in a jump: a frame of ours under the runtime's and the driver's would cost most of 50 ns. */
#define FROM_NOW_ON(symbol, arguments)                    \
    local.launch_label = (struct label){#symbol, caller}; \
    return real arguments

#define LABEL_IN(major, HOW_LONG, symbol, parameters, arguments)                    \
    EXPORTED cudaError_t label_##major##_##symbol parameters                        \
    {                                                                               \
        static struct routed_symbol ours = {#symbol, "libcudart.so." #major, NULL}; \
        const void *caller = __builtin_return_address(0);                           \
        cudaError_t(*real) parameters = target_for(&ours, caller);                  \
        if (!real)                                                                  \
            return cudaErrorInitializationError;                                    \
        HOW_LONG(symbol, arguments);                                                \
    }                                                                               \
    __asm__(".symver label_" #major "_" #symbol ", " #symbol "@libcudart.so." #major);
// NOLINTEND(bugprone-macro-parentheses)
#define BOTH_RUNTIMES(...) LABEL_IN(12, __VA_ARGS__) LABEL_IN(13, __VA_ARGS__)
#define LABEL(...) BOTH_RUNTIMES(WHILE_IT_RUNS, __VA_ARGS__)
#define STREAM_LABEL(symbol, suffix, ...) \
    LABEL(symbol, __VA_ARGS__) LABEL(symbol##suffix, __VA_ARGS__)
#define LAUNCH_LABEL(symbol, suffix, ...)           \
    BOTH_RUNTIMES(FROM_NOW_ON, symbol, __VA_ARGS__) \
    BOTH_RUNTIMES(FROM_NOW_ON, symbol##suffix, __VA_ARGS__)

#include "shim/intercept/runtime.def"
