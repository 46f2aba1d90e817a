/* A report's stacks as they are shown: frames that read the same are one, and inlined ones are
 * there. */
#pragma once

#include "analysis/merge/value.h"

/*
 * An array of {name, caller, kind, ns}, each after its caller, whose index `caller` is. The first
 * is the root. Below it are "busy" and "idle", with the time that has no stack. `kind` is a phase
 * or a cause. A new reference.
 */
json_t *flames_of(const json_t *report);
