#include "shim/timing/counters.h"

#include <dlfcn.h>

#include "shim/driver/driver.h"
#include "shim/driver/pause.h"
#include "shim/os/sanitizers.h"
#include "shim/track/queue.h"

/* A short program is spared the start of NVML. */
#define BUSY_BEFORE_START (500 * MILLISECOND)
/* A reading takes 1.5 ms, and gives the means since the one before, so a long run needs few. */
#define SHORTEST_PERIOD SECOND
#define LONGEST_PERIOD (5 * SECOND)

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
    bool enabled, has_rank, was_tried, is_ready;
    uint64_t due_at, turns;
    int (*find_device)(const char *bus, void **device);
    int (*get_mig_mode)(void *device, unsigned *current, unsigned *pending);
    int (*list_processes)(void *device, unsigned *count, void *list);
    int (*make_sample)(void **sample);
    int (*take_sample)(void *device, void *sample);
    int (*get_metrics)(struct metrics *metrics);
    int (*get_clock)(void *device, int clock, unsigned *megahertz);
    int (*get_clock_reasons)(void *device, unsigned long long *reasons);
    struct device {
        bool was_tried;
        struct speed speed;
        void *whole; /* the handle stays here if the GPU turns out to have no counters */
        void *handle, *samples[2];
        uint64_t read_at;
        struct counters counters;
    } devices[MAX_GPUS];
} nvml;

void counters_start(const struct start *start)
{
    nvml = (struct nvml){start->settings.counters, start->process.rank >= 0};
}

void counters_after_fork(void)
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

static bool open_device(struct device *device, int ordinal)
{
    char bus[32];
    if (!device->was_tried && !(ASK(cuDeviceGetPCIBusId, bus, (int)sizeof(bus), ordinal) &&
                                nvml.find_device(bus, &device->handle) == NVML_SUCCESS &&
                                !is_split_by_mig(device->handle) &&
                                nvml.make_sample(&device->samples[0]) == NVML_SUCCESS &&
                                nvml.make_sample(&device->samples[1]) == NVML_SUCCESS))
        device->handle = NULL;
    device->was_tried = true;
    return device->handle;
}

static void read_speed(struct device *device, int ordinal)
{
    struct speed *speed = &device->speed;
    if (!speed->bus[0] && ASK(cuDeviceGetPCIBusId, speed->bus, (int)sizeof(speed->bus), ordinal) &&
        nvml.is_ready && nvml.find_device(speed->bus, &device->whole) != NVML_SUCCESS)
        device->whole = NULL;
    unsigned megahertz;
    unsigned long long reasons;
    if (!device->whole || !nvml.get_clock || !nvml.get_clock_reasons ||
        nvml.get_clock(device->whole, CLOCK_OF_SMS, &megahertz) != NVML_SUCCESS ||
        nvml.get_clock_reasons(device->whole, &reasons) != NVML_SUCCESS)
        return;
    speed->readings++;
    speed->megahertz += megahertz;
    speed->by_power += (reasons & HELD_BY_POWER) != 0;
    speed->by_heat += (reasons & HELD_BY_HEAT) != 0;
}

/* Returns whether `metrics` now holds the means since the reading before. */
static bool read_device(struct device *device)
{
    void *later = device->samples[0];
    if (nvml.take_sample(device->handle, later) != NVML_SUCCESS) {
        device->handle = NULL;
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
static void count_processes(struct device *device)
{
    unsigned count = 0;
    if (nvml.list_processes &&
        nvml.list_processes(device->handle, &count, NULL) == NVML_INSUFFICIENT_SIZE)
        device->counters.processes = (unsigned)longer(device->counters.processes, count);
}

static void update(int ordinal, bool seems_shared, bool is_a_rank)
{
    struct device *device = &nvml.devices[ordinal];
    begin_calling_out();
    /* Outside the pause, which a thread that holds the loader's lock may be waiting for. */
    if (!nvml.was_tried && !helper_is_paused())
        load();
    bool may_call = helper_calls_begin();
    bool is_read = may_call && nvml.is_ready && open_device(device, ordinal) && read_device(device);
    if (is_read && seems_shared)
        count_processes(device);
    if (may_call && is_a_rank)
        read_speed(device, ordinal);
    helper_calls_end();
    end_calling_out();
    uint64_t now = clock_ns();
    if (is_read) {
        add_means(&device->counters, now - device->read_at);
        linter_set_counters(open_linter(), ordinal, &device->counters);
        close_linter();
    }
    if (is_a_rank) {
        open_linter()->run.watch.gpus[ordinal]->speed = device->speed;
        close_linter();
    }
    device->read_at = may_call ? now : device->read_at;
}

void counters_turn(void)
{
    if (!nvml.enabled || clock_ns() < nvml.due_at)
        return;
    uint64_t at_work = 0;
    const struct run *run = &open_linter()->run;
    const struct watch *watch = &run->watch;
    bool seems_shared = run->gpu_is_shared;
    bool is_a_rank = nvml.has_rank || has_communicated(run);
    for (int i = 0; i < watch->gpu_limit; i++) {
        const struct gpu_watch *gpu = watch->gpus[i];
        bool is_due = gpu && gpu->busy_ns >= BUSY_BEFORE_START &&
                      run->profile.gpus[i].last_at > nvml.devices[i].read_at;
        at_work |= (uint64_t)is_due << i;
    }
    close_linter();
    for (int i = 0; i < MAX_GPUS; i++)
        if (at_work >> i & 1)
            update(i, seems_shared, is_a_rank);
    uint64_t period = longer(SHORTEST_PERIOD, shorter(nvml.turns * SECOND / 2, LONGEST_PERIOD));
    nvml.turns += at_work != 0;
    nvml.due_at = clock_ns() + (at_work ? period : SHORTEST_PERIOD / 10);
}
