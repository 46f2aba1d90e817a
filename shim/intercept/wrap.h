/*
 * Wraps a function of NCCL's or MPI's, which have no symbol versions. The call is passed on
 * unchanged.
 *
 * It is exported under the shim's first version, and not as its default. The linker binds a
 * library's reference to such a symbol, but dlsym passes over it. So a program that looks for the
 * library finds just what it would find without the shim, unless it does so by a weak reference.
 */
#pragma once

#include "shim/intercept/routes.h"
#include "shim/os/compiler.h"

enum {
    /* NCCL takes it for an error of the system, and MPI too for an error. */
    NOT_DEFINED = 2
};

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` and `parameters` bring their own
#define WRAP(symbol, parameters, arguments, before, after) \
    EXPORTED int label_##symbol parameters                 \
    {                                                      \
        static struct routed_symbol ours = {#symbol};      \
        const void *caller = __builtin_return_address(0);  \
        int(*real) parameters = target_for(&ours, caller); \
        if (!real)                                         \
            return NOT_DEFINED;                            \
        before;                                            \
        int status = real arguments;                       \
        after;                                             \
        return status;                                     \
    }                                                      \
    __asm__(".symver label_" #symbol ", " #symbol "@WARPLINT_1");
// NOLINTEND(bugprone-macro-parentheses)
