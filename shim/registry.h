/* The process's catalog, behind a lock. Any result may be NULL. */
#pragma once

#include "analysis/core/catalog.h"
#include "shim/call.h"

const char *registry_string(const char *bytes);
struct site *registry_site(uint64_t key, const struct place *place);
struct kernel *registry_kernel(const char *symbol, const struct gpu *gpu,
                               const struct kernel_facts *facts, const struct site *site);
struct shape *registry_shape(const struct call *call, const char *symbol, const struct gpu *gpu,
                             const struct kernel_facts *facts, const struct launch_config *config);
void registry_after_fork(void);
