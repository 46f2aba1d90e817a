#include "analysis/gpu/fit.h"

enum {
    /* A second wave that is at most a third full, or a third wave that is all but empty. */
    TAIL_PERCENT = 33,
    THIN_PERCENT = 25,
};

static int clamped(uint64_t value)
{
    return value > INT32_MAX ? INT32_MAX : (int)value;
}

struct demand demand_of(const struct kernel_facts *facts, const struct launch_config *config)
{
    return (struct demand){
        .threads = clamped(dim_volume(config->block)),
        .registers = facts->registers,
        .shared_bytes = clamped((uint64_t)facts->static_shared + config->dynamic_shared),
        .carveout = config->carveout,
        .max_threads = facts->max_threads,
    };
}

static uint64_t resident_blocks(const struct fit *fit)
{
    if (fit->config.unknowns)
        return 0;
    if (fit->config.driver_clusters > 0)
        return (uint64_t)fit->config.driver_clusters * dim_volume(fit->config.cluster);
    if (fit->occupancy.blocks_per_sm <= 0)
        return 0;
    return (uint64_t)fit->occupancy.blocks_per_sm * (uint64_t)fit->gpu->sm_count;
}

struct fit fit_of(const struct gpu *gpu, const struct kernel_facts *facts,
                  const struct launch_config *config)
{
    struct demand demand = demand_of(facts, config);
    struct fit fit = {
        .gpu = gpu,
        .facts = *facts,
        .config = *config,
        .threads = demand.threads,
        .occupancy = occupancy_of(gpu, demand),
        .way_out = {.registers = -1, .shared_bytes = -1},
    };
    if (config->unknowns & (UNKNOWN_BLOCK | UNKNOWN_OCCUPANCY)) {
        fit.occupancy = occupancy_with_blocks(gpu, fit.threads, -1);
        fit.modelled_blocks_per_sm = -1;
        return fit;
    }
    fit.modelled_blocks_per_sm = fit.occupancy.blocks_per_sm;
    /* A calculator that the driver contradicts has no advice to give. */
    if (config->driver_blocks_per_sm > 0 &&
        config->driver_blocks_per_sm != fit.modelled_blocks_per_sm)
        fit.occupancy = occupancy_with_blocks(gpu, fit.threads, config->driver_blocks_per_sm);
    else
        fit.way_out = occupancy_way_out(gpu, demand);
    fit.resident_blocks = resident_blocks(&fit);
    return fit;
}

int unfilled_percent(uint64_t blocks, uint64_t round)
{
    uint64_t empty = (round - blocks % round) % round;
    return percent(empty, blocks + empty);
}

enum grid_class grid_class_of(const struct fit *fit, uint64_t blocks)
{
    uint64_t sms = (uint64_t)fit->gpu->sm_count;
    uint64_t resident = fit->resident_blocks;
    if (blocks == 1 && !(fit->config.unknowns & UNKNOWN_GRID))
        return GRID_ONE_BLOCK;
    if (!resident || blocks > 3 * resident)
        return GRID_MANY_WAVES;
    if (blocks > resident)
        return unfilled_percent(blocks, resident) >= TAIL_PERCENT ? GRID_WAVE_TAIL
                                                                  : GRID_MANY_WAVES;
    if (blocks * 2 <= sms)
        return GRID_FEW_SMS;
    if (blocks * 10 <= sms * 9)
        return GRID_MOST_SMS;
    if (blocks * 2 <= resident && grid_occupancy(fit, blocks) * 100 <= THIN_PERCENT)
        return GRID_THIN;
    return blocks > sms && unfilled_percent(blocks, sms) >= TAIL_PERCENT ? GRID_UNEVEN
                                                                         : GRID_ONE_WAVE;
}

double waves_of(const struct fit *fit, uint64_t blocks)
{
    return fit->resident_blocks ? (double)blocks / (double)fit->resident_blocks : 0;
}

double grid_occupancy(const struct fit *fit, uint64_t blocks)
{
    double waves = waves_of(fit, blocks);
    return occupancy_fraction(fit->occupancy) * (waves > 0 && waves < 1 ? waves : 1);
}
