/* What a run did that warplint could not see or analyse. A run with a gap is not called clean. */
#pragma once

/* GAP(ID, name in the report, what the count counts) */
#define GAPS(GAP)                                                                                 \
    GAP(UNSEEN, "unseen",                                                                         \
        "CUDA was started out of warplint's sight, so calls were missed; preload warplint from "  \
        "the start, as `warplint run` does, and load CUDA without dlmopen or RTLD_DEEPBIND")      \
    GAP(UNANALYSED, "unanalysed-launches",                                                        \
        "launches were counted but not analysed: a table was full or a driver query failed")      \
    GAP(UNTIMED, "untimed-launches", "launches could not be timed, and GPU times leave them out") \
    GAP(UNTIMED_GRAPHS, "untimed-graphs",                                                         \
        "graph launches could not be timed, and GPU times leave them out")                        \
    GAP(NO_TIMING, "idle-time",                                                                   \
        "idle time, GPU times, the gains of fixes and hangs, since timing was off")               \
    GAP(UNSEEN_TIME, "unseen-time",                                                               \
        "milliseconds in which the GPU could not be polled, as during a capture or in a very "    \
        "short run")                                                                              \
    GAP(CLAIMS_FULL, "unblamed-time", "pauses were blamed on no line: the table was full")        \
    GAP(SHARED_GPU, "shared-gpu",                                                                 \
        "kernel times vary as on a shared GPU, so they may include other processes' turns, and "  \
        "findings rest only on the short ones")                                                   \
    GAP(GRAPH_LAUNCHES, "graph-launches", "launches were of graphs that could not be read")       \
    GAP(GRAPH_KERNELS, "unanalysed-graph-kernels",                                                \
        "kernels in graphs were counted but not analysed")                                        \
    GAP(WHOLE_GRAPHS, "whole-graphs",                                                             \
        "graphs were timed only as a whole, so their kernels have no times of their own")         \
    GAP(GRAPH_CONTROL, "device-controlled-graphs",                                                \
        "graphs have conditional nodes or are launched by the GPU, and those runs were not "      \
        "counted")                                                                                \
    GAP(MPS, "mps", "contexts ran under MPS, where the connection model is unmeasured")           \
    GAP(UNKNOWN_ENTRY, "unknown-entry-points",                                                    \
        "driver entry points had an unknown form, and their calls were not watched")              \
    GAP(LOST_EVENTS, "lost-calls", "calls were not recorded: too many threads, or no memory")     \
    GAP(DROPPED_NOTES, "dropped-notes", "notes were dropped because their table was full")        \
    GAP(DROPPED_WARNINGS, "dropped-findings",                                                     \
        "findings were dropped because their table was full")                                     \
    GAP(DROPPED_ERRORS, "dropped-errors", "errors were dropped because their table was full")     \
    GAP(STREAMS_FULL, "untracked-streams", "calls were on streams beyond the table's size")       \
    GAP(SITES_FULL, "unplaced-calls",                                                             \
        "calls had no place and no sync rules: the table of call sites was full")                 \
    GAP(IMAGES_FULL, "untracked-code",                                                            \
        "modules or kernels got no build rules: the table of loaded code was full")               \
    GAP(GREEN_CONTEXT, "green-contexts",                                                          \
        "contexts were judged as if they had the whole GPU, but may be green, with fewer SMs")    \
    GAP(GREEN_SHARING, "green-connections",                                                       \
        "contexts may share connections with green ones, and waits between them went unwatched")  \
    GAP(PYTHON, "python-lines", "calls had no Python line, since this Python cannot be read")     \
    GAP(STACKS_OFF, "stacks-off", "what the host did while the GPU idled, since stacks were off") \
    GAP(STACKS_REFUSED, "stacks-refused",                                                         \
        "what the host did while the GPU idled, since the sandbox refuses process_vm_readv")      \
    GAP(STACKS_DROPPED, "dropped-stacks",                                                         \
        "stacks were dropped: they changed while they were read, or their table was full")        \
    GAP(USES_FULL, "unplaced-time",                                                               \
        "timed launches got no line or operator, since their table was full")                     \
    GAP(PRODUCTS_FULL, "uncounted-products",                                                      \
        "matrix products were left out of the arithmetic, since their table was full")            \
    GAP(UNMODELLED, "unmodelled-work",                                                            \
        "calls such as batched copies and prefetches put work in streams that no rule judges")    \
    GAP(UNJUDGED_WINDOWS, "unjudged-windows",                                                     \
        "windows may have had waits between streams, after work that cannot be modelled")         \
    GAP(UNKNOWN_SHAPES, "unknown-shapes",                                                         \
        "launch configurations were not fully judged: the kernel sets its own block or grid, or " \
        "has oversized shared memory")                                                            \
    GAP(UNSEEN_COLLECTIVES, "unseen-collectives",                                                 \
        "launches of NCCL's kernels have no communicator, kind or size: that takes an NCCL that " \
        "is a shared library, is not looked up with dlsym, and blocks")                           \
    GAP(UNSEEN_MPI, "unseen-mpi",                                                                 \
        "waits in MPI, which may be blamed on the program's own lines: no stack of a running "    \
        "thread could be read, so that takes `run --mpi`")                                        \
    GAP(UNTIMED_COLLECTIVES, "untimed-collectives",                                               \
        "launches of NCCL's kernels were in graphs or could not be timed, so only a rank that "   \
        "its "                                                                                    \
        "host makes late can be found")                                                           \
    GAP(COLLECTIVES_FULL, "untracked-collectives",                                                \
        "calls of NCCL were not counted: the table of communicators or of sizes was full")        \
    GAP(LOST_REPORTS, "lost-reports",                                                             \
        "reports could not be read or saved when this one was merged")                            \
    GAP(LOG_LINES, "dropped-log-lines", "log lines were dropped: the log was too slow or broken")

enum gap {
#define GAP_ID(id, name, words) GAP_##id,
    GAPS(GAP_ID)
#undef GAP_ID
    GAP_COUNT,
};

struct gap_info {
    const char *name, *words;
};

static inline const struct gap_info *gap_info(enum gap gap)
{
#define GAP_INFO(id, name, words) {name, words},
    static const struct gap_info gaps[GAP_COUNT] = {GAPS(GAP_INFO)};
    return &gaps[gap];
}
