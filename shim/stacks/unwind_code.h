/* What machine code says about a stack, where the unwind tables say nothing. */
#pragma once

#include "shim/stacks/unwind_tables.h"

bool follows_call(struct peek *peek, uintptr_t address);
/* Whether the call before the address names `function`. One through a pointer names none. */
bool returns_from(struct peek *peek, uintptr_t address, uintptr_t function);
/* The room for variables that a prologue makes, from `start` on but not beyond `end`. */
uintptr_t room_made(struct peek *peek, uintptr_t start, uintptr_t end);
/* For a thread that is at `code` in a stub of the PLT. Anywhere else, the base is unknown. */
struct frame_rule rule_of_stub(struct peek *peek, uintptr_t code);
