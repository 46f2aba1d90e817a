/* The process's catalog, behind a lock, and the sites of calls. Any result may be NULL. */
#pragma once

#include "analysis/core/catalog.h"
#include "shim/call.h"

const struct site *registry_site(const struct call *call);
struct kernel *registry_kernel(const char *symbol, const struct gpu *gpu,
                               const struct kernel_facts *facts, const struct site *site);
struct shape *registry_shape(const struct call *call, const char *symbol, const struct gpu *gpu,
                             const struct kernel_facts *facts, const struct launch_config *config);
void registry_after_fork(void);
