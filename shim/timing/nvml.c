#include "shim/timing/nvml.h"

#include <dlfcn.h>

#include "shim/os/clock.h"

/* From nvml.h, which not every toolkit has. */
enum {
    NVML_SUCCESS = 0,
    NVML_INSUFFICIENT_SIZE = 7,
    METRICS_VERSION = 1,
    ROOM_FOR_METRICS = 512,
    CLOCK_OF_SMS = 1,
    HELD_BY_POWER = 0x4 | 0x80,
    HELD_BY_HEAT = 0x20 | 0x40,
};

static const unsigned metric_ids[COUNTERS] = {
    [COUNTER_SMS_BUSY] = 2, [COUNTER_OCCUPANCY] = 3, [COUNTER_TENSOR_CORES] = 5,
    [COUNTER_DRAM] = 10,    [COUNTER_ACTIVE] = 1,    [COUNTER_INTEGER] = 4,
    [COUNTER_FP64] = 11,    [COUNTER_FP32] = 12,     [COUNTER_FP16] = 13};

static struct metrics {
    unsigned version, count;
    void *earlier, *later;
    struct {
        unsigned id;
        int status;
        double percent;
        const char *names[3];
    } list[ROOM_FOR_METRICS];
} metrics;

static struct nvml {
    bool was_tried, is_ready;
    int (*find_device)(const char *bus, void **device);
    int (*get_mig_mode)(void *device, unsigned *current, unsigned *pending);
    int (*list_processes)(void *device, unsigned *count, void *list);
    int (*make_sample)(void **sample);
    int (*take_sample)(void *device, void *sample);
    int (*get_metrics)(struct metrics *metrics);
    int (*get_clock)(void *device, int clock, unsigned *megahertz);
    int (*get_clock_reasons)(void *device, unsigned long long *reasons);
    struct device {
        bool was_tried, has_counters;
        void *handle, *samples[2];
        uint64_t read_at;
    } devices[MAX_GPUS];
} nvml;

void nvml_after_fork(void)
{
    nvml = (struct nvml){0};
}

static void load(void)
{
    nvml.was_tried = true;
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    int (*start)(void) = library ? dlsym(library, "nvmlInit_v2") : NULL;
    if (!start)
        return;
    nvml.find_device = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
    nvml.get_mig_mode = dlsym(library, "nvmlDeviceGetMigMode");
    nvml.list_processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
    nvml.make_sample = dlsym(library, "nvmlGpmSampleAlloc");
    nvml.take_sample = dlsym(library, "nvmlGpmSampleGet");
    nvml.get_metrics = dlsym(library, "nvmlGpmMetricsGet");
    nvml.get_clock = dlsym(library, "nvmlDeviceGetClockInfo");
    nvml.get_clock_reasons = dlsym(library, "nvmlDeviceGetCurrentClocksThrottleReasons");
    nvml.is_ready = nvml.find_device && nvml.make_sample && nvml.take_sample && nvml.get_metrics &&
                    start() == NVML_SUCCESS;
}

/* The bus leads to the whole GPU, whose counters are not those of the process's own instance. */
static bool is_split_by_mig(void *device)
{
    unsigned current = 0;
    unsigned pending;
    return nvml.get_mig_mode && nvml.get_mig_mode(device, &current, &pending) == NVML_SUCCESS &&
           current;
}

static void open_device(struct device *device, const char *bus)
{
    device->was_tried = true;
    if (nvml.find_device(bus, &device->handle) != NVML_SUCCESS)
        device->handle = NULL;
    device->has_counters = device->handle && !is_split_by_mig(device->handle) &&
                           nvml.make_sample(&device->samples[0]) == NVML_SUCCESS &&
                           nvml.make_sample(&device->samples[1]) == NVML_SUCCESS;
}

static void add_speed(struct speed *speed, void *device)
{
    unsigned megahertz;
    unsigned long long reasons;
    if (!nvml.get_clock || !nvml.get_clock_reasons ||
        nvml.get_clock(device, CLOCK_OF_SMS, &megahertz) != NVML_SUCCESS ||
        nvml.get_clock_reasons(device, &reasons) != NVML_SUCCESS)
        return;
    speed->readings++;
    speed->megahertz += megahertz;
    speed->by_power += (reasons & HELD_BY_POWER) != 0;
    speed->by_heat += (reasons & HELD_BY_HEAT) != 0;
}

/* Returns whether `metrics` now holds the means since the reading before. */
static bool take_sample(struct device *device)
{
    void *later = device->samples[0];
    if (nvml.take_sample(device->handle, later) != NVML_SUCCESS) {
        device->has_counters = false;
        return false;
    }
    device->samples[0] = device->samples[1];
    device->samples[1] = later;
    metrics.version = METRICS_VERSION;
    metrics.count = COUNTERS;
    metrics.earlier = device->samples[0];
    metrics.later = later;
    for (int i = 0; i < COUNTERS; i++)
        metrics.list[i].id = metric_ids[i];
    bool is_read = device->read_at && nvml.get_metrics(&metrics) == NVML_SUCCESS;
    for (int i = 0; i < COUNTERS; i++) {
        if (metrics.list[i].status == NVML_SUCCESS && metrics.list[i].percent >= 0 &&
            metrics.list[i].percent <= 101)
            continue;
        /* The rest only clear an operator of being at a limit, and an unknown one clears none. */
        is_read &= i > COUNTER_ACTIVE;
        metrics.list[i].percent = 100;
    }
    return is_read;
}

static void add_means(struct counters *counters, uint64_t ns)
{
    counters->covered_ns += ns;
    for (int i = 0; i < COUNTERS; i++) {
        double share = metrics.list[i].percent < 100 ? metrics.list[i].percent / 100 : 1;
        counters->means[i] += (share - counters->means[i]) * share_of(ns, counters->covered_ns);
    }
}

/* Given no room for the list, NVML says how long that is. Its ids are no use in a container. */
static void count_processes(struct counters *counters, void *device)
{
    unsigned count = 0;
    if (nvml.list_processes && nvml.list_processes(device, &count, NULL) == NVML_INSUFFICIENT_SIZE)
        counters->processes = (unsigned)longer(counters->processes, count);
}

void nvml_read(int ordinal, struct nvml_wishes wishes, struct nvml_readings *readings)
{
    struct device *device = &nvml.devices[ordinal];
    if (!nvml.was_tried)
        load();
    if (nvml.is_ready && !device->was_tried)
        open_device(device, readings->speed.bus);
    bool has_means = device->has_counters && take_sample(device);
    uint64_t now = clock_ns();
    if (has_means)
        add_means(&readings->counters, now - device->read_at);
    device->read_at = now;
    if (has_means && wishes.processes)
        count_processes(&readings->counters, device->handle);
    if (device->handle && wishes.speed)
        add_speed(&readings->speed, device->handle);
}
