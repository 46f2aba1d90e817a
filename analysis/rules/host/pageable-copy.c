#include "analysis/rules/advice.h"
#include "analysis/rules/site_stats.h"

struct state {
    uint64_t awaited; /* copies that the host waited for straight away */
};

static void watch(const struct wait_case *wait)
{
    if (wait->event->kind == EVENT_PAGEABLE_COPY)
        count_call(wait);
    struct site_stats *stats =
        wait->awaited_copy ? stats_at(wait->awaited_copy->pageable_at, wait->rule) : NULL;
    if (stats)
        ((struct state *)stats->state)->awaited++;
}

static enum severity check(const struct site_case *site, struct wording *say)
{
    const struct site_stats *stats = site->stats;
    const struct state *state = stats->state;
    bool in_python = stats->site->place.python_file;
    bool is_awaited = state->awaited * 2 > stats->calls;
    /* In Python, a copy that is awaited at once was meant to block, and is a hidden sync. */
    if (in_python && is_awaited)
        return SEVERITY_NONE;
    text_addf(&say->facts,
              "an asynchronous copy of %s uses pageable host memory, so the host stages it or "
              "waits for it",
              word_bytes(stats->bytes / stats->calls).s);
    if (large_copies_at(site))
        add_bandwidth(&say->facts, large_copies_at(site));
    text_addf(
        &say->fix, "pin the host memory, once: %s",
        ADVICE(
            site->run, stats->site,
            "cudaMallocHost or cudaHostRegister", [PYTHON] = "use your framework's pinned arrays",
            [PYTORCH] = "pin_memory=True or .pin_memory()", [CUPY] = "cupyx.empty_pinned"));
    if (is_awaited)
        text_add(&say->fix, "; and wait for the copy later, or the host will block there instead");
    return SEVERITY_WARNING;
}

const struct rule pageable_copy_rule = {
    .name = "pageable-copy",
    .checks = {CHECK(site, check, .watch = watch, .state_bytes = sizeof(struct state))},
    .summary = "An asynchronous copy in a loop uses ordinary, pageable host memory.",
    .finds = "This rule finds an asynchronous copy in a loop, such as `cudaMemcpyAsync` or "
             "PyTorch's `non_blocking=True`, that uses ordinary, pageable host memory. Its gain is "
             "the idle time that follows the host's wait, and the time by which a large copy is "
             "slower than from pinned memory. It is a warning if the fix would give back at least "
             "the `gain` threshold (5%) of the time in which the loop runs.",
    .why = "The GPU can copy directly only to and from pinned memory, so such a copy is not really "
           "asynchronous. For a copy to the GPU, the host first has to stage the data in a pinned "
           "buffer. For a copy from the GPU, the host waits for the copy and for all the work "
           "before it in the stream, even for a few bytes.",
    .fix = "Pin the host memory once, outside the loop, with `cudaMallocHost` or "
           "`cudaHostRegister`. In PyTorch, pass `pin_memory=True` to the `DataLoader`, or call "
           "`.pin_memory()` on a tensor that you reuse. The copy then returns before it is done, "
           "so wait for its stream before you read or overwrite the host buffer.",
    .quiet = "Blocking copies are left to `hidden-sync`. That includes a copy in Python that is "
             "awaited at once, as in a plain `.to(\"cuda\")`. With a smaller gain, the finding is "
             "a note. It also stays a note if the calls are part of set-up; if a library such as "
             "cuSOLVER makes them; or if they come from three or more frames deep in an installed "
             "Python package. A running process logs the warning once the fault has recurred for "
             "2.5 s, and otherwise at exit.",
    .example_glob = "loader.py:27",
};
