/* The numbers at which a finding becomes a warning. WARPLINT_THRESHOLDS sets them by name. */
#pragma once

/* THRESHOLD(field, name, default, most) */
#define THRESHOLDS(THRESHOLD)                                      \
    THRESHOLD(share, "share", 2, 100)                              \
    THRESHOLD(vendor_share, "vendor-share", 20, 100)               \
    THRESHOLD(short_kernel_us, "short-kernel-us", 25, 1000000)     \
    THRESHOLD(occupancy, "occupancy", 25, 100)                     \
    THRESHOLD(idle_lanes, "idle-lanes", 5, 100)                    \
    THRESHOLD(local_bytes, "local-bytes", 64, 1000000)             \
    THRESHOLD(repeats, "repeats", 5, 1000000000)                   \
    THRESHOLD(launches_per_sync, "launches-per-sync", 10, 1000000) \
    THRESHOLD(gain, "gain", 3, 100)                                \
    THRESHOLD(max_warnings, "max-warnings", 10, 1000000)

struct thresholds {
#define THRESHOLD_FIELD(field, name, usual, most) int field;
    THRESHOLDS(THRESHOLD_FIELD)
#undef THRESHOLD_FIELD
};

#define THRESHOLD_DEFAULT(field, name, usual, most) .field = (usual),
#define DEFAULT_THRESHOLDS ((struct thresholds){THRESHOLDS(THRESHOLD_DEFAULT)})
