/* Reads a GPU through NVML, which is loaded if it is there. It has counters on Hopper and later. */
#pragma once

#include "analysis/run/watch/watch.h"

/* All that has been read of one GPU so far. */
struct nvml_readings {
    struct speed speed; /* the caller fills in its bus */
    struct counters counters;
};

struct nvml_wishes {
    bool processes, speed;
};

/* For one thread only. NVML may keep it waiting for seconds. */
void nvml_read(int ordinal, struct nvml_wishes wishes, struct nvml_readings *readings);
void nvml_after_fork(void);
