#include "analysis/code/build.h"

struct word target_word(struct target target)
{
    struct word word;
    struct text text = TEXT_IN(word.s);
    text_addf(&text, "sm_%d%.1s", target.version, &target.suffix);
    return word;
}

bool cubin_runs_on(struct target cubin, int gpu)
{
    if (cubin.suffix == 'a')
        return cubin.version == gpu;
    return cubin.version / 10 == gpu / 10 && cubin.version <= gpu;
}

bool ptx_runs_on(struct target ptx, int gpu)
{
    return ptx.suffix ? cubin_runs_on(ptx, gpu) : ptx.version <= gpu;
}

static void add_cubin(struct build *build, struct target target)
{
    for (int i = 0; i < build->cubin_count; i++)
        if (build->cubins[i].version == target.version && build->cubins[i].suffix == target.suffix)
            return;
    if (build->cubin_count < MAX_CUBIN_TARGETS)
        build->cubins[build->cubin_count++] = target;
}

void build_add(struct build *build, const struct code *code)
{
    build->debug |= code->debug;
    if (code->kind == CODE_CUBIN)
        add_cubin(build, code->target);
    if (code->kind == CODE_PTX && (!build->has_ptx || code->target.version < build->oldest_ptx))
        build->oldest_ptx = code->target.version;
    build->has_ptx |= code->kind == CODE_PTX;
}

bool build_needs_jit(const struct build *build, int gpu)
{
    for (int i = 0; i < build->cubin_count; i++)
        if (!gpu || cubin_runs_on(build->cubins[i], gpu))
            return false;
    return build->has_ptx && (!gpu || build->oldest_ptx <= gpu);
}
