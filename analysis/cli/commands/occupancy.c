#include "analysis/base/json.h"
#include "analysis/cli/cli.h"
#include "analysis/report/write.h"

enum {
    ARCH,
    BLOCK,
    REGS,
    SMEM,
    CARVEOUT,
    FORMAT
};

static void write_json(struct text *out, const struct gpu *gpu, struct demand demand)
{
    struct way_out way = occupancy_way_out(gpu, demand);
    json_open_object(out, NULL);
    json_put_string(out, "arch", gpu->name);
    json_put_int(out, "block", demand.threads);
    json_put_int(out, "registers", demand.registers);
    json_put_int(out, "shared_bytes", demand.shared_bytes);
    json_add_occupancy(out, occupancy_of(gpu, demand), &way);
    text_add(out, "}\n");
}

static void write_text(struct text *out, const struct gpu *gpu, struct demand demand)
{
    struct occupancy now = occupancy_of(gpu, demand);
    struct way_out way = occupancy_way_out(gpu, demand);
    text_addf(out, "%s, %d threads a block, %d registers a thread, %d bytes of shared memory\n",
              gpu->name, demand.threads, demand.registers, demand.shared_bytes);
    if (now.blocks_per_sm)
        text_addf(out, "occupancy %d%%: %s and %d of %d warps an SM, limited by %s\n",
                  occupancy_percent(now),
                  word_count((uint64_t)now.blocks_per_sm, "block", "blocks").s, now.warps_per_sm,
                  now.max_warps, limiter_words(now.limiter));
    else
        text_addf(out, "cannot launch: over the limit on %s\n", limiter_words(now.limiter));
    if (way.at_best_block.warps_per_sm > now.warps_per_sm)
        text_addf(out, "best block: %d threads (occupancy %d%%)\n", way.best_block,
                  occupancy_percent(way.at_best_block));
    if (way.at_next_step.blocks_per_sm) {
        text_add(out, "next step: ");
        way_out_describe_step(out, &way);
        text_addf(out, " (occupancy %d%%)\n", occupancy_percent(way.at_next_step));
    }
}

static int refuse_arch(const char *arch)
{
    char buffer[256];
    struct text known = TEXT_IN(buffer);
    gpu_list_archs(&known);
    return fail("--arch: \"%s\" is not one of %s", arch, buffer);
}

static int run(const struct arguments *arguments)
{
    struct demand demand = {.carveout = CARVEOUT_DEFAULT};
    bool json = false;
    for (int option = ARCH; option <= REGS; option++)
        if (!arguments->values[option])
            return fail("occupancy needs --%s", arguments->command->options[option].name);
    if (!option_number(arguments, BLOCK, 1, INT32_MAX, &demand.threads) ||
        !option_number(arguments, REGS, 0, INT32_MAX, &demand.registers) ||
        !option_number(arguments, SMEM, 0, INT32_MAX, &demand.shared_bytes) ||
        !option_number(arguments, CARVEOUT, 0, 100, &demand.carveout) ||
        !option_json(arguments, FORMAT, &json))
        return EXIT_USAGE;
    struct gpu gpu;
    if (!gpu_from_arch(arguments->values[ARCH], &gpu))
        return refuse_arch(arguments->values[ARCH]);
    if (occupancy_of(&gpu, demand).blocks_per_sm < 0)
        return fail("%s is newer than the CUDA Toolkit that warplint was built with", gpu.name);
    struct text out = {0};
    (json ? write_json : write_text)(&out, &gpu, demand);
    return print(&out, EXIT_FINE);
}

COMMAND(occupancy) = {
    .name = "occupancy",
    .place = {GROUP_TRY, 30},
    .examples = {{"--arch sm_90 --block 256 --regs 64",
                  "see how many blocks fit on an SM, and what would make room for more"}},
    .summary = "work out a launch's occupancy, with no GPU",
    .run = run,
    .options =
        {
            [ARCH] = {"arch", "ARCH", "the architecture, such as sm_90"},
            [BLOCK] = {"block", "N", "threads a block"},
            [REGS] = {"regs", "N", "registers a thread"},
            [SMEM] = {"smem", "BYTES", "static plus dynamic shared memory (0); opt-in is assumed"},
            [CARVEOUT] = {"carveout", "PERCENT", "the preferred shared-memory carve-out, if set"},
            [FORMAT] = FORMAT_OPTION,
        },
};
