#include "analysis/rules/rule.h"

static enum severity check(const struct build_case *code, struct wording *say)
{
    const struct build *build = code->build;
    int gpu = code->gpu;
    if (!build_needs_jit(build, gpu) || (build->bare_ptx && !code->was_loaded))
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

const struct rule ptx_jit_rule = {
    .name = "ptx-jit",
    .checks = {CHECK(build, check)},
    .summary = "A kernel has no machine code for this GPU, so the driver compiles its PTX when it "
               "is loaded.",
    .finds =
        "This rule finds a kernel whose binary has no machine code for the GPU in use, so that "
        "the driver has to compile its PTX when it is loaded. It is a warning as soon as such a "
        "kernel is launched, with one finding for each compiled module. `warplint inspect "
        "--arch` finds the same fault in a file, without a GPU.",
    .why = "The driver caches what it compiles, but each start with a cold cache, as in a new "
           "container, waits for the compiler. For a large library that can take minutes. PTX that "
           "was written for an older GPU also leaves newer instructions unused.",
    .fix = "Add the GPU's architecture to the build. The finding gives the flag, such as `-gencode "
           "arch=compute_90,code=sm_90` for an H100. In CMake, add it to "
           "`CMAKE_CUDA_ARCHITECTURES`, and for a PyTorch extension to `TORCH_CUDA_ARCH_LIST`. If "
           "you cannot rebuild, point `CUDA_CACHE_PATH` at a folder that outlives the container.",
    .quiet = "The rule stays quiet if the binary has machine code that this GPU can run, such as "
             "`sm_80` code on an `sm_86` GPU. It is only a note if the program loads bare PTX "
             "itself, as one that generates code at run time may do. Code that came compiled, as "
             "cuBLAS and PyTorch do, also gets only a note. Whatever you compiled counts as yours, "
             "including the kernels of Thrust, CUB and CUTLASS.",
    .example_glob = "libthirdparty.so*",
};
