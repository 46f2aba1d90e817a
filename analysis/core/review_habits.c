/* The sync rules: device-sync, hidden-sync, pageable-copy and alloc-churn. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/core/owners.h"
#include "analysis/core/review.h"

enum {
    SYNCS_A_STEP = 4,
    /* A wait leaves the GPU idle for some 10 us, which matters only against waits this short. */
    SHORT_WAIT_NS = 100000,
    MANY_DEVICE_SYNCS = 50,
    /* torch.cuda.synchronize() is one frame of a package; a model library's loop is many. */
    DEEP_IN_PACKAGE = 3,
    KERNELS_LOOKED_AT = 256,
};

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/*
 * How many steps the program took while the site was in use. Some kernels run once a step (a loss,
 * an embedding), so this is a low count among those that ran throughout: not the lowest, which may
 * be an evaluation's. 0 if unknown.
 */
static uint64_t steps_during(const struct ledger *ledger, const struct tally *tally)
{
    uint64_t counts[KERNELS_LOOKED_AT];
    size_t found = 0;
    uint64_t quarter = (tally->last_at - tally->first_at) / 4;
    for (const struct kernel *kernel = ledger->kernels; kernel && found < COUNT_OF(counts);
         kernel = kernel->next) {
        uint64_t runs = kernel->runs[RAN_DIRECTLY] + kernel->runs[RAN_IN_GRAPH];
        if (runs >= 3 && kernel->first_at <= tally->last_at - quarter &&
            kernel->last_at >= tally->last_at - quarter)
            counts[found++] = runs;
    }
    qsort(counts, found, sizeof(*counts), ascending);
    return found ? counts[found / 6] : 0;
}

static uint64_t launches_between(const struct tally *tally)
{
    return (tally->last_progress - tally->first_progress) / tally->returns;
}

static bool is_frequent(const struct review *review, const struct tally *tally)
{
    if (tally->returns < 2 * (uint64_t)review->thresholds->repeats)
        return false;
    if (launches_between(tally) < (uint64_t)review->thresholds->launches_per_sync)
        return true;
    uint64_t steps = steps_during(review->ledger, tally);
    return steps && tally->returns + 1 >= SYNCS_A_STEP * steps;
}

static void add_pace(struct text *facts, const struct tally *tally)
{
    if (launches_between(tally) > 1)
        text_addf(facts, ", about every %" PRIu64 " launches", launches_between(tally));
    else
        text_add(facts, ", after every launch");
}

static bool judge_device_sync(const struct review *review, const struct tally *tally,
                              struct wording *say)
{
    uint64_t repeats = (uint64_t)review->thresholds->repeats;
    if (tally->foreign >= repeats) {
        text_add(&say->facts, "a device-wide wait also waits for another thread's stream");
        text_add(&say->fix, "wait for this thread's own stream, with cudaStreamSynchronize");
        return true;
    }
    if (tally->rotating >= repeats && tally->rotating * 2 >= tally->hits) {
        text_add(&say->facts,
                 "a device-wide wait after each stream's work keeps the streams from overlapping");
        text_add(&say->fix, "issue the work of all streams first, and wait once after that");
        return true;
    }
    text_add(&say->facts, "the host waits for the whole device");
    add_pace(&say->facts, tally);
    text_add(&say->fix, "a stream keeps its own order, so wait only where the host needs a result");
    return tally->returns >= MANY_DEVICE_SYNCS && tally->blocked_ns < tally->hits * SHORT_WAIT_NS &&
           is_frequent(review, tally);
}

static bool judge_hidden_sync(const struct review *review, const struct tally *tally,
                              struct wording *say)
{
    bool read_back = tally->read_backs * 2 > tally->hits;
    bool in_python = tally->site->place.python_file;
    text_addf(&say->facts, "a %s of %s makes the host wait for the GPU",
              read_back                        ? "read-back"
              : tally->fills * 2 > tally->hits ? "blocking memset or device copy"
                                               : "blocking copy",
              word_bytes(tally->bytes / tally->hits).s);
    add_pace(&say->facts, tally);
    if (read_back)
        text_addf(&say->fix, "keep the value on the GPU%s, or read all such values once a step",
                  in_python ? " (.item(), .tolist() and `if tensor:` all wait)" : "");
    else
        text_addf(&say->fix, "keep the data on the GPU, or use pinned memory and %s",
                  in_python ? "a non-blocking copy" : "the Async form of the call");
    return is_frequent(review, tally);
}

static bool judge_pageable_copy(const struct review *review, const struct tally *tally,
                                struct wording *say)
{
    (void)review;
    text_addf(&say->facts,
              "an asynchronous copy of %s uses pageable host memory, so the host stages it or "
              "waits for it",
              word_bytes(tally->bytes / tally->hits).s);
    text_addf(&say->fix, "pin the host memory, once: %s",
              tally->site->place.python_file ? "pin_memory=True or .pin_memory() in PyTorch"
                                             : "cudaMallocHost or cudaHostRegister");
    return true;
}

static bool judge_free(const struct review *review, const struct tally *tally, struct wording *say)
{
    (void)review;
    bool pinned = strstr(tally->site->place.call, "Host");
    text_addf(&say->facts, "%s memory is given back to the driver again and again",
              pinned ? "pinned" : "device");
    add_pace(&say->facts, tally);
    text_add(&say->facts,
             "; a free can wait for the whole GPU, and the next allocation is slow too");
    if (tally->site->place.python_file)
        text_add(&say->fix,
                 "leave the memory in the framework's cache: no empty_cache() in the loop");
    else
        text_addf(&say->fix, "allocate once and reuse the buffer%s",
                  pinned ? "" : ", or use cudaMallocAsync");
    return true;
}

static const struct {
    enum rule rule;
    bool (*is_costly)(const struct review *, const struct tally *, struct wording *);
} judges[HABITS] = {
    [HABIT_DEVICE_SYNC] = {RULE_DEVICE_SYNC, judge_device_sync},
    [HABIT_HIDDEN_SYNC] = {RULE_HIDDEN_SYNC, judge_hidden_sync},
    [HABIT_PAGEABLE_COPY] = {RULE_PAGEABLE_COPY, judge_pageable_copy},
    [HABIT_FREE] = {RULE_ALLOC_CHURN, judge_free},
};

/* In a finished run, a habit that spans less than a fifth of the launches was set-up. */
static bool is_past_warm_up(const struct review *review, const struct tally *tally)
{
    bool spans_run =
        (tally->last_progress - tally->first_progress) * 5 >= ledger_progress(review->ledger);
    return (review->last && spans_run) ||
           (tally->last_at - tally->first_at >= LASTING_NS &&
            tally->last_at + LASTING_NS >= review->now &&
            tally->returns >= 4 * (uint64_t)review->thresholds->repeats);
}

/* PyTorch makes its calls for the user's line; cuSOLVER's, say, are its own business. */
static bool is_the_users(const struct place *place)
{
    const char *owner = owner_of("", place->frames[0].library);
    if (owner && strcmp(owner, "PyTorch") != 0)
        return false;
    return !place->python_file || place->package_depth < DEEP_IN_PACKAGE;
}

static void judge(const struct review *review, const struct tally *tally)
{
    const struct place *place = &tally->site->place;
    struct verdict verdict;
    struct wording say = verdict_start(&verdict, judges[tally->habit].rule, SEVERITY_NOTE);
    if (judges[tally->habit].is_costly(review, tally, &say) && is_the_users(place) &&
        is_past_warm_up(review, tally))
        verdict.severity = SEVERITY_WARNING;
    text_addf(&say.cost, "%" PRIu64 " calls of %s blocked the host for %s", tally->hits,
              place->call, word_duration(tally->blocked_ns).s);
    findings_restate(&review->ledger->findings, &verdict, tally->site,
                     &(struct example){.site = tally->site}, tally->hits, tally->blocked_ns);
}

void review_habits(const struct review *review)
{
    for (const struct tally *tally = review->ledger->habits.tallies; tally; tally = tally->next) {
        /* In Python, a pageable copy that is awaited at once was meant to block: a hidden sync. */
        bool meant_to_block = tally->site->place.python_file && tally->awaited * 2 > tally->hits;
        if (tally->returns && tally->returns >= (uint64_t)review->thresholds->repeats &&
            !meant_to_block)
            judge(review, tally);
    }
}
