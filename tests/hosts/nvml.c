/* A stand-in for NVML's counters. Each metric reads ten times its number, in percent. */
#include <stdlib.h>
#include <string.h>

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

static int readings;

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus, void **device)
{
    *device = &readings;
    return strcmp(bus, "0000:00:00.0");
}

int nvmlDeviceGetMigMode(const int *device, unsigned *current, unsigned *pending)
{
    *current = *pending = getenv("FAKE_MIG") != NULL;
    return device != &readings;
}

int nvmlGpmSampleAlloc(int **sample)
{
    return !(*sample = calloc(1, sizeof(int)));
}

int nvmlGpmSampleGet(int *device, int *sample)
{
    *sample = ++*device;
    return 0;
}

int nvmlGpmMetricsGet(struct metrics *metrics)
{
    for (unsigned i = 0; i < metrics->count; i++)
        metrics->list[i].percent = 10.0 * metrics->list[i].id;
    return metrics->version != 1 || !*metrics->earlier || *metrics->later != *metrics->earlier + 1;
}
