#include "analysis/rules/launch_case.h"

static const struct threshold local_bytes = {
    "local-bytes", 64, 1000000,
    "The bytes of local memory that a thread may have without a warning."};

enum {
    MOST_REGISTERS = 255
};

static const char *fix_for(const struct launch_case *launch)
{
    if (launch->is_triton)
        return TRITON_HOLD_LESS;
    if (launch->fit->facts.registers >= MOST_REGISTERS)
        return "let each thread hold fewer values; it has all the registers that it can, so these "
               "are probably spills";
    return "if -Xptxas -v shows spills, loosen __launch_bounds__ or -maxrregcount; otherwise index "
           "local arrays by constants";
}

static enum severity check(const struct launch_case *launch, struct wording *say)
{
    const struct kernel_facts *facts = &launch->fit->facts;
    if (!facts->local_bytes)
        return SEVERITY_NONE;
    bool small = facts->local_bytes <= threshold(say, &local_bytes);
    put_at_stake(say, CONCERN_TUNING, !small);
    text_addf(&say->facts, "each thread has %d bytes of local memory beside its %d registers",
              facts->local_bytes, facts->registers);
    text_add(&say->cost, small ? "probably none: maths functions and printf have frames this size"
                               : "each use is a memory access instead of a register");
    text_add(&say->fix, fix_for(launch));
    return small ? SEVERITY_NOTE : unless_one_block(launch);
}

const struct rule local_memory_rule = {
    .name = "local-memory",
    .checks = {CHECK(launch, check)},
    .thresholds = {&local_bytes},
    .summary =
        "A kernel keeps data in local memory: spilled registers, or an array indexed at run time.",
    .finds =
        "This rule finds a kernel that keeps data in local memory, which is where the compiler "
        "puts spilled registers and arrays that are indexed at run time. It is a warning if "
        "each thread has more than the `local-bytes` threshold (64 bytes) and the grid has more "
        "than one block. The fix must also gain at least the `gain` threshold (5%) of the time.",
    .why = "Despite its name, local memory lives in device memory, behind the caches. Each use is "
           "a load or a store, which is far slower than a register.",
    .fix = "Compile with `-Xptxas -v` to tell the two causes apart. If it shows spills, loosen "
           "`__launch_bounds__` or `-maxrregcount`. If it shows a stack frame without spills, look "
           "for an array: index it only by constants, for example by unrolling its loops with "
           "`#pragma unroll`, or move it to shared memory. In Triton the cause is usually spills, "
           "so use smaller tiles or a larger `num_warps`.",
    .quiet = "A smaller amount is only a note, because maths functions and `printf` have stack "
             "frames of that size. So is a grid of one block. Kernels of libraries such as cuBLAS, "
             "cuDNN, CUTLASS and PyTorch get only notes; your own extensions, Triton kernels and "
             "CuPy raw kernels count as yours. A configuration that an autotuner only tried is a "
             "note too: that means the kernel has since had at least ten launches in other "
             "configurations, and at least as many as in this one. A running process logs the "
             "warning once the fault has recurred for 2.5 s, and otherwise at exit.",
    .example_glob = "filter<*>",
};
