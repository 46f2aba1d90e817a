#include "analysis/core/build_rules.h"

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

int gpu_version(const struct gpu *gpu)
{
    return gpu->major * 10 + gpu->minor;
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

static enum severity check_debug_build(const struct build *build, struct wording *say)
{
    if (!build->debug)
        return SEVERITY_NONE;
    text_add(&say->facts, "compiled with -G, which turns off the optimisation of device code");
    text_add(&say->cost, "often several times the kernel's time");
    text_add(&say->fix, "remove -G; -lineinfo keeps the source lines at no cost in speed");
    return SEVERITY_WARNING;
}

static enum severity check_ptx_jit(const struct build *build, int gpu, struct wording *say)
{
    if (!build_needs_jit(build, gpu))
        return SEVERITY_NONE;
    text_add(&say->cost, "a wait for the compiler at each start whose cache is cold");
    if (build->bare_ptx) {
        text_add(&say->facts, "loaded as PTX, which the driver compiles");
        text_add(&say->fix, "if the start is slow, load a cubin, or keep CUDA_CACHE_PATH");
        return SEVERITY_NOTE;
    }
    text_addf(&say->facts, "no machine code for %s",
              gpu ? target_word((struct target){gpu}).s : "any GPU");
    for (int i = 0; i < build->cubin_count; i++)
        text_addf(&say->facts, ", %s%s", i ? "" : "only for ", target_word(build->cubins[i]).s);
    text_add(&say->facts, ", so the driver compiles the PTX");
    if (gpu)
        text_addf(&say->fix, "build with -gencode arch=compute_%d,code=sm_%d", gpu, gpu);
    else
        text_add(&say->fix, "build with -arch=sm_NN for each GPU that it runs on");
    return SEVERITY_WARNING;
}

bool build_check(enum rule rule, const struct build *build, int gpu, struct verdict *verdict)
{
    struct wording say = verdict_start(verdict, rule, SEVERITY_NONE);
    if (rule == RULE_DEBUG_BUILD)
        verdict->severity = check_debug_build(build, &say);
    if (rule == RULE_PTX_JIT)
        verdict->severity = check_ptx_jit(build, gpu, &say);
    return verdict->severity != SEVERITY_NONE;
}
