/* The wrappers of driver entry points, and where each one forwards to. */
#pragma once

#include "shim/call.h"

/* HOOK_FORM(symbol, is it the per-thread form, a short cut, the launch, parameters, ...) */
#define HOOK(symbol, ...) HOOK_FORM(symbol, false, NO_SHORT_CUT, , __VA_ARGS__)
#define STREAM_HOOK(symbol, suffix, ...) \
    HOOK(symbol, __VA_ARGS__) HOOK_FORM(symbol##suffix, true, NO_SHORT_CUT, , __VA_ARGS__)
#define LAUNCH_FORM(symbol, is_per_thread, parameters, arguments, expression)    \
    HOOK_FORM(symbol, is_per_thread, IF_WARM, expression, parameters, arguments, \
              WITH_LAUNCH(before_launch, expression), WITH_LAUNCH(on_launch, expression))
#define LAUNCH_HOOK(symbol, suffix, ...) \
    LAUNCH_FORM(symbol, false, __VA_ARGS__) LAUNCH_FORM(symbol##suffix, true, __VA_ARGS__)

enum hook {
#define HOOK_FORM(symbol, ...) HOOK_##symbol,
#include "shim/hooks.def"
#undef HOOK_FORM
    HOOK_COUNT,
};

/* One for the driver's function, and one for that of a tool which poses as the driver. */
enum {
    STAND_INS = 2
};

/*
 * A hook has several entrances. The exported symbol forwards to the next definition of its name,
 * which may be another preloaded tool's. A stand-in is handed out by look-ups, and forwards to
 * exactly what the look-up found. With one entrance for all, such a tool would call itself through
 * us.
 */
struct hook_info {
    const char *name;
    void *stand_ins[STAND_INS];
};

extern const struct hook_info hooks[HOOK_COUNT];
extern void *_Atomic next_definitions[HOOK_COUNT];
extern void *_Atomic stood_in_for[HOOK_COUNT][STAND_INS];
