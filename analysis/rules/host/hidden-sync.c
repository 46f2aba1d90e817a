#include "analysis/rules/advice.h"
#include "analysis/rules/site_stats.h"
#include "analysis/run/kernels/owners.h"

/* Pinning memory takes time too, which a single copy has to win back: 11 to 16 on an H100. */
#define PINNING_BYTES_A_NS 14
#define LONG_COPIES (50 * MILLISECOND)

struct state {
    uint64_t fills;      /* calls that are a memset, or a copy within the device */
    uint64_t read_backs; /* a small copy out and a wait */
};

/* The host is held in a pageable copy itself, so if that has a line of its own, so has the loss. */
static struct site_stats *count_where_it_blocked(const struct wait_case *wait)
{
    struct site *copier = wait->awaited_copy->pageable_at;
    if (!copier || !copier->place.python_file || is_same_line(copier, wait->event->wait.site) ||
        wait->awaited_copy->blocked_ns < wait->event->wait.duration)
        return count_call(wait);
    struct event event = *wait->event;
    struct wait_case at_copy = *wait;
    event.wait.site = copier;
    at_copy.event = &event;
    return count_call(&at_copy);
}

static void watch_awaited_copy(const struct wait_case *wait, const struct last_copy *copy)
{
    struct site_stats *stats = is_part_of_copy(wait) ? count_where_it_blocked(wait) : NULL;
    if (!stats)
        return;
    ((struct state *)stats->state)->read_backs += is_read_back(copy);
    stats->bytes += copy->bytes;
    stats->blocked_ns += copy->blocked_ns;
}

static void watch(const struct wait_case *wait)
{
    const struct event *event = wait->event;
    if (wait->awaited_copy)
        watch_awaited_copy(wait, wait->awaited_copy);
    /* Within the device, these calls usually return at once despite their names. */
    bool fill = event->kind == EVENT_BLOCKING_FILL && event->wait.duration >= REAL_WAIT_NS;
    struct site_stats *stats = fill || event->kind == EVENT_BLOCKING_COPY ? count_call(wait) : NULL;
    if (stats)
        ((struct state *)stats->state)->fills += fill;
}

static bool are_pinned(const struct copy_totals *copies)
{
    return copies->pinned_ns * 2 > copies->ns;
}

static void add_fix_of_copies(struct text *fix, const struct copy_totals *copies,
                              const struct run *run, const struct site *site)
{
    if (are_pinned(copies))
        text_add(fix, "overlap the copies with kernels: split the data, and give each part a "
                      "stream and cudaMemcpyAsync");
    else
        text_addf(fix,
                  "keep the data on the GPU; or pin the host memory, with %s, which also lets the "
                  "copies overlap kernels",
                  ADVICE(run, site, "cudaMallocHost and cudaMemcpyAsync",
                         [PYTHON] = "your framework's pinned arrays and a copy on a stream",
                         [PYTORCH] = "pin_memory=True and non_blocking=True",
                         [CUPY] = "cupyx.empty_pinned and a copy on a stream"));
}

static enum severity check_large(const struct site_case *site, const struct copy_totals *copies,
                                 struct wording *say)
{
    const struct site_stats *stats = site->stats;
    text_addf(&say->facts, "blocking copies of %s hold up the host and the GPU for %s in all",
              word_bytes(stats->bytes / stats->calls).s, word_duration(copies->ns).s);
    add_bandwidth(&say->facts, copies);
    text_add(&say->facts, are_pinned(copies) ? "" : ", through pageable memory");
    add_fix_of_copies(&say->fix, copies, site->run, stats->site);
    say->finding->gain.is_bound = are_pinned(copies);
    return SEVERITY_WARNING;
}

static struct copy_totals single_copies_of(const struct account *account)
{
    struct copy_totals all = {0};
    FOR_EACH_GPU(gpu, account)
    {
        const struct copy_totals *one = &gpu->tally.large_copies;
        all = (struct copy_totals){all.count + one->count, all.bytes + one->bytes, all.ns + one->ns,
                                   all.pinned_ns + one->pinned_ns};
    }
    return all;
}

/* A program must get its input to the GPU and its result back, so this is no warning. In Python,
 * such copies are nearly always a model being loaded. */
static enum severity check_single(const struct process_case *process, struct wording *say)
{
    const struct site *site = process->run->watch.longest_copier;
    const struct totals *totals = &process->judge->totals;
    struct copy_totals all = single_copies_of(&process->run->account);
    const struct copy_totals *copies = &all;
    if (!process->judge->is_over || copies->ns < LONG_COPIES || !site ||
        process->run->watch.has_python)
        return SEVERITY_NONE;
    uint64_t wall_ns = working_ns(totals) + totals->set_up_copies_ns;
    if (copies->ns * 4 < wall_ns)
        return SEVERITY_NONE;
    uint64_t gain_ns =
        are_pinned(copies)
            ? shorter(copies->ns, (uint64_t)process->run->gpu_ns)
            : between(copies->bytes / PINNED_BYTES_A_NS / 2 + copies->bytes / PINNING_BYTES_A_NS,
                      copies->ns);
    text_addf(&say->facts, "blocking copies move %s in %s", word_bytes(copies->bytes).s,
              word_duration(copies->ns).s);
    add_bandwidth(&say->facts, copies);
    text_addf(&say->cost, "they take %d%% of the time, and kernels take %s",
              percent(shorter(copies->ns, wall_ns), wall_ns),
              word_duration((uint64_t)process->run->gpu_ns).s);
    add_fix_of_copies(&say->fix, copies, process->run, site);
    say->finding->cause = "copies outside loops";
    say->finding->subject.site = site;
    say->finding->count = copies->count;
    say->finding->time_ns = copies->ns;
    say->finding->gain = (struct gain){gain_ns, share_of(gain_ns, wall_ns), true};
    return SEVERITY_NOTE;
}

static enum severity check(const struct site_case *site, struct wording *say)
{
    const struct site_stats *stats = site->stats;
    const struct state *state = stats->state;
    bool read_back = state->read_backs * 2 > stats->calls;
    bool in_python = stats->site->place.python_file;
    if (large_copies_at(site) && !gpus_take_turns(stats, say->thresholds))
        return check_large(site, large_copies_at(site), say);
    text_addf(&say->facts, "a %s of %s makes the host wait for the GPU",
              read_back                         ? "read-back"
              : state->fills * 2 > stats->calls ? "blocking memset or device copy"
                                                : "blocking copy",
              word_bytes(stats->bytes / stats->calls).s);
    add_pace(&say->facts, site);
    if (read_back)
        text_addf(&say->fix,
                  "keep the value on the GPU%s, or collect such values there and read many steps' "
                  "worth at a time",
                  ADVICE(site->run, stats->site,
                         "", [PYTHON] = " (float(), print() and `if` on an array all wait)",
                         [PYTORCH] = " (.item(), .tolist() and `if tensor:` all wait)"));
    else
        text_addf(&say->fix, "keep the data on the GPU, or use pinned memory and %s",
                  in_python ? "a non-blocking copy" : "the Async form of the call");
    if (gpus_take_turns(stats, say->thresholds))
        text_add(&say->facts, ", so the GPUs work one after another");
    return SEVERITY_WARNING;
}

const struct rule hidden_sync_rule = {
    .name = "hidden-sync",
    .checks = {CHECK(site, check, .watch = watch, .state_bytes = sizeof(struct state)),
               CHECK(process, check_single)},
    .summary = "A loop makes the host wait through a blocking copy, or by reading a value back, as "
               ".item() does.",
    .finds =
        "This rule finds calls in a loop that make the host wait without saying so: a blocking "
        "copy such as `cudaMemcpy`, a memset that blocked, or a read-back of up to 4 KiB followed "
        "by a wait for its stream. In Python, any copy followed by such a wait counts.\n"
        "Its gain is the idle time that follows the wait, up to the time for which the host was "
        "blocked. It is a warning if the fix would give back at least the `gain` threshold (5%) of "
        "the time in which the loop runs.\n"
        "For copies of 256 KiB or more, the finding gives the bandwidth that was seen. Its gain "
        "then includes what pinned memory would save, or for pinned memory what could hide behind "
        "kernels. Outside Python, such copies get a note at exit even with no loop round them, "
        "if they take 50 ms and a quarter of the time.",
    .why = "The host normally queues work ahead of the GPU. Each wait empties that queue, so the "
           "GPU idles until the next launch arrives.",
    .fix = "Keep the value on the GPU, or collect such values there and read many at a time, as "
           "when you log. For other data, use "
           "pinned memory and `cudaMemcpyAsync`, or `non_blocking=True`. In PyTorch, `.item()`, "
           "`.tolist()`, `.cpu()` and `if tensor:` all wait, so accumulate in a tensor and choose "
           "with `torch.where`.",
    .quiet = "A wait that costs less is a note, such as one `loss.item()` in a long training step. "
             "It also stays a note if the calls are part of set-up; if a library such as cuSOLVER "
             "makes them; or if they come from three or more frames deep in an installed Python "
             "package that has no switch for them. The Hugging Face Trainer and Lightning have "
             "such switches, and the finding names them. A running process logs the warning once "
             "the fault has recurred for 2.5 s, "
             "and otherwise at exit.",
    .example_glob = "train.py:41",
};
