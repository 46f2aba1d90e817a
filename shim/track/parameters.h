/* A kernel's parameters, of which the driver tells only the sizes. */
#pragma once

#include "analysis/run/kernels/catalog.h"
#include "shim/process/lifecycle.h"

struct parameters {
    uint16_t count;
    uint16_t sizes[MAX_KEPT_ARGUMENTS];
};

void parameters_start(const struct start *start);
/* For a launch that the driver has accepted. None if its arguments are not given as a list. */
struct parameters parameters_of(const struct launch *launch);
/* False for what is too large to be an index or a size, as a pointer or an ordinary float is. */
bool read_small_integer(const void *bytes, size_t size, int32_t *value);
/* Keeps the launch's small integers, if its kernel is the user's. It takes NULL. */
void parameters_record(struct configuration *configuration, const struct launch *launch,
                       unsigned context);
