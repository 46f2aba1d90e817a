#include <inttypes.h>
#include <string.h>

#include "analysis/rules/advice.h"
#include "analysis/rules/site_stats.h"

static void watch(const struct wait_case *wait)
{
    if (wait->event->kind == EVENT_FREE)
        count_call(wait);
}

static enum severity check(const struct site_case *site, struct wording *say)
{
    const struct site_stats *stats = site->stats;
    bool pinned = strstr(stats->site->place.call, "Host");
    text_addf(&say->facts, "%s memory is given back to the driver again and again",
              pinned ? "pinned" : "device");
    add_pace(&say->facts, site);
    text_add(&say->facts,
             "; a free can wait for the whole GPU, and the next allocation is slow too");
    text_add(&say->fix,
             ADVICE(site->run, stats->site,
                    pinned ? "allocate once and reuse the buffer"
                           : "allocate once and reuse the buffer, or use cudaMallocAsync",
                    [PYTHON] = "allocate the array once, before the loop, and reuse it",
                    [PYTORCH] =
                        "leave the memory in the framework's cache: no empty_cache() in the loop",
                    [CUPY] = "leave the memory in CuPy's pool: no free_all_blocks() in the loop"));
    return SEVERITY_WARNING;
}

static enum severity check_pool(const struct idle_case *idle, struct wording *say)
{
    const struct claim *claim = claim_of_kind(idle, CLAIM_POOL);
    const struct tally *tally = &idle->line->tally;
    if (!claim || !tally->calls)
        return SEVERITY_NONE;
    text_addf(&say->facts,
              "a memory pool of %s is over its release threshold, so it gives its memory back at "
              "each wait and has to map it again",
              word_bytes(claim->pool_bytes).s);
    text_addf(&say->cost,
              "%" PRIu64
              " allocations took about %s each, and the waits before them were slower too",
              tally->calls, word_duration(tally->blocked_ns / tally->calls).s);
    text_add(&say->fix, "raise the pool's release threshold: cudaMemPoolSetAttribute with "
                        "cudaMemPoolAttrReleaseThreshold and UINT64_MAX");
    say->finding->cause = "release threshold";
    say->finding->subject.site = claim->site;
    say->finding->count = tally->calls;
    return SEVERITY_WARNING;
}

const struct rule alloc_churn_rule = {
    .name = "alloc-churn",
    .checks = {CHECK(site, check, .watch = watch), CHECK(idle, check_pool)},
    .summary = "Device or pinned memory is freed and allocated again throughout the run.",
    .finds =
        "This rule finds a loop that gives device memory or pinned host memory back to the driver "
        "again and again, as with `cudaFree`, `cudaFreeHost` or "
        "`torch.cuda.empty_cache()`. It also finds a pool behind `cudaMallocAsync` that gives its "
        "memory back whenever the host waits, which is what a pool does by default.\n"
        "Its gain is the time for which the GPU idles during those "
        "calls, during the allocations that follow, and after them. It is a warning if the fix "
        "would give back at least the `gain` threshold (5%) of the time in which the loop runs.",
    .why = "A free can wait for all the work on the GPU, and the allocation that follows is slow "
           "too. Each call takes from microseconds to milliseconds, during which the thread "
           "launches nothing.",
    .fix = "Allocate the buffer once, before the loop, and reuse it. If its size varies, use the "
           "memory pool behind `cudaMallocAsync` and `cudaFreeAsync`, and raise its "
           "`cudaMemPoolAttrReleaseThreshold` so that it keeps what is freed. PyTorch already "
           "keeps freed "
           "memory in a cache for the next tensor, so remove `torch.cuda.empty_cache()` from the "
           "loop.",
    .quiet =
        "The rule stays quiet about memory that only returns to a pool or a "
        "framework's cache, and about many frees with no launch between them, as at the end of a "
        "program. With a smaller gain, the finding is a note. It also stays a note if the calls "
        "are part of set-up; if a library such as cuSOLVER makes them; or if they come from three "
        "or more frames deep in an installed Python package. A running process logs the warning "
        "once the fault has recurred for 2.5 s, and otherwise at exit.",
    .example_glob = "train.py:58",
};
