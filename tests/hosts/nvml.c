/*
 * A stand-in for NVML's counters. Each metric reads ten times its number, in percent. With FAKE_HOT
 * set, heat holds the clock down. The function that FAKE_STALL names takes four seconds once.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct metrics {
    unsigned version, count;
    int *earlier, *later;
    struct {
        unsigned id;
        int status;
        double percent;
        const char *names[3];
    } list[210];
};

/* A device is its count of readings. */
static int readings[16];

static int is_unknown(const int *device)
{
    return device < readings || device >= readings + 16;
}

static void stall_if_named(const char *function)
{
    static int stalls;
    const char *name = getenv("FAKE_STALL");
    if (name && strcmp(name, function) == 0 && !stalls++)
        sleep(4);
}

int nvmlInit_v2(void)
{
    stall_if_named(__func__);
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus, void **device)
{
    *device = &readings[strtoul(bus + 5, NULL, 16) % 16];
    return strncmp(bus, "0000:0", 6) != 0 || strcmp(bus + 7, ":00.0") != 0;
}

int nvmlDeviceGetClockInfo(const int *device, int clock, unsigned *megahertz)
{
    *megahertz = getenv("FAKE_HOT") ? 1200 : 1980;
    return is_unknown(device) || clock != 1;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const int *device, unsigned long long *reasons)
{
    *reasons = getenv("FAKE_HOT") ? 0x20 : 0;
    return is_unknown(device);
}

int nvmlDeviceGetMigMode(const int *device, unsigned *current, unsigned *pending)
{
    *current = *pending = getenv("FAKE_MIG") != NULL;
    return is_unknown(device);
}

int nvmlGpmSampleAlloc(int **sample)
{
    return !(*sample = calloc(1, sizeof(int)));
}

int nvmlGpmSampleGet(int *device, int *sample)
{
    stall_if_named(__func__);
    *sample = ++*device;
    return 0;
}

int nvmlGpmMetricsGet(struct metrics *metrics)
{
    for (unsigned i = 0; i < metrics->count; i++)
        metrics->list[i].percent = 10.0 * metrics->list[i].id;
    return metrics->version != 1 || !*metrics->earlier || *metrics->later != *metrics->earlier + 1;
}
