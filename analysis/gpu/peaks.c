#include "analysis/gpu/peaks.h"

#include "analysis/base/pattern.h"

/* The FLOP of one SM in one cycle, as they follow from NVIDIA's data sheets. */
static const struct rates {
    int first, last; /* architectures, as in 90 for sm_90 */
    int flop[NUMBER_FORMAT_COUNT];
} all_rates[] = {
    // clang-format off
    /*          fp64 fp32  tf32  fp16  bf16    fp8   int8    fp4 */
    {70,  70,  { 64, 128,    0, 1024}},
    {75,  75,  {  4, 128,    0, 1024,    0,     0,  2048}},
    {80,  80,  {128, 128, 1024, 2048, 2048,     0,  4096}},
    {86,  86,  {  4, 256,  512, 1024, 1024,     0,  2048}},
    {89,  89,  {  4, 256,  512, 1024, 1024,  2048,  2048}},
    {90,  90,  {256, 256, 2048, 4096, 4096,  8192,  8192}},
    {100, 100, {128, 256, 4096, 8192, 8192, 16384, 16384, 32768}},
    {120, 121, {  4, 256,  512, 1024, 1024,  2048,  2048,  4096}},
    // clang-format on
};

/* These have the architecture of a larger chip, with slower tensor cores or none. */
static const char cut_down[] = "*{GTX *, H20, H20-*}";

const char *number_format_name(enum number_format format)
{
#define FORMAT_NAME(id, name) name,
    static const char *const names[] = {NUMBER_FORMATS(FORMAT_NAME)};
    return names[format];
}

/* A GeForce card sums in fp32, as frameworks do, at half of the rate of the same chip elsewhere. */
static double share_of_rate(const struct gpu *gpu, enum number_format format)
{
    if (format != IN_FP32 && matches_whole(cut_down, gpu->name))
        return 0;
    return format >= IN_TF32 && format <= IN_FP8 && strstr(gpu->name, "GeForce") ? 0.5 : 1;
}

double peak_flop_per_ns(const struct gpu *gpu, enum number_format format)
{
    for (const struct rates *row = all_rates; row < all_rates + COUNT_OF(all_rates); row++)
        if (gpu_version(gpu) >= row->first && gpu_version(gpu) <= row->last)
            return share_of_rate(gpu, format) * row->flop[format] * gpu->sm_count * gpu->clock_khz /
                   1e6;
    return 0;
}

/* Memory moves data twice in each cycle. */
double peak_bytes_per_ns(const struct gpu *gpu)
{
    return 2.0 * gpu->memory_clock_khz * gpu->memory_bus_bits / 8 / 1e6;
}
