/* The process's catalog, behind a lock. Any result may be NULL. */
#pragma once

#include "analysis/run/kernels/catalog.h"
#include "shim/driver/call.h"

const char *shared_catalog_string(const char *bytes);
struct site *shared_catalog_site(uint64_t key, const struct place *place);
struct kernel *shared_catalog_kernel(const char *symbol, const struct gpu *gpu,
                                     const struct kernel_facts *facts, const struct site *site);
struct configuration *shared_catalog_configuration(struct kernel *kernel,
                                                   const struct launch_config *config,
                                                   const struct site *site);
struct configuration *shared_catalog_find(const char *symbol, const struct gpu *gpu,
                                          const struct kernel_facts *facts,
                                          const struct launch_config *config, bool *has_room);
void shared_catalog_after_fork(void);
