#include "analysis/rules/rule.h"

static enum severity check(const struct build_case *code, struct wording *say)
{
    if (!code->build->debug)
        return SEVERITY_NONE;
    text_add(&say->facts, "compiled with -G, which turns off the optimisation of device code");
    text_add(&say->cost, "often several times the kernel's time");
    text_add(&say->fix, "remove -G; -lineinfo keeps the source lines at no cost in speed");
    say->finding->loss = 0.8;
    return SEVERITY_WARNING;
}

const struct rule debug_build_rule = {
    .name = "debug-build",
    .checks = {CHECK(build, check)},
    .summary = "A kernel was compiled with nvcc -G.",
    .finds =
        "This rule finds device code that was compiled with `nvcc -G`, also spelled "
        "`--device-debug`. It is a warning as soon as a kernel of that code is launched, "
        "however little time the kernel takes. There is one finding for each compiled module, "
        "and it names one of the module's kernels. `warplint inspect` finds the same fault in a "
        "file, without a GPU.",
    .why = "`-G` turns off the optimisation of device code, so that a debugger can step through "
           "it. That often makes a kernel several times slower, and any profile of it misleading.",
    .fix = "Remove `-G` from the build. The debug settings of a CMake project or an IDE may add "
           "it, so check the full command line with a verbose build. In a PyTorch extension, look "
           "in `extra_compile_args` or `extra_cuda_cflags`. If you want source lines in a "
           "profiler, use `-lineinfo`, which costs no speed.",
    .quiet =
        "The rule stays quiet about lower-case `-g`, which affects only host code, and about "
        "`-lineinfo`. In a run, it also ignores code from which no kernel is launched. Code "
        "that came compiled, as cuBLAS and PyTorch do, gets only a note. Whatever you compiled "
        "counts as yours, including the kernels of Thrust, CUB and CUTLASS.",
    .example_glob = "smooth*",
};
