#include "analysis/rules/job_case.h"

enum {
    /* Below this, a collective takes about as long however little it carries. */
    SMALL_BYTES = 256 << 10,
    FEWEST_CALLS = 100,
    FEWEST_UPDATES = 4,
};

/* These give the share of a row's time that their fix would save. */

static double saved_by_no_sync(const struct job_collective *row)
{
    uint64_t updates = between(row->repeated_passes, row->passes);
    return row->kind == COLLECTIVE_ALL_REDUCE && updates >= FEWEST_UPDATES * row->members
               ? share_of(row->repeated_passes, row->passes)
               : 0;
}

static double saved_by_combining(const struct job_collective *row)
{
    bool is_many_and_small =
        row->calls >= FEWEST_CALLS * row->members && row->bytes / row->calls < SMALL_BYTES;
    return is_many_and_small && !is_point_to_point(row->kind) ? share_of(row->in_a_row, row->calls)
                                                              : 0;
}

static double saved_by_path(const struct job_collective *row)
{
    return row->is_on_sockets;
}

static const struct remedy {
    const char *cause;
    double (*saved)(const struct job_collective *row);
    const char *facts, *fix;
} remedies[] = {
    {"accumulation", saved_by_no_sync,
     "the same gradients are reduced after every backward pass, with no optimiser step in between",
     "run all micro-batches of a step but the last under model.no_sync(), or under Accelerate's "
     "accumulate()"},
    {"small-collectives", saved_by_combining,
     "many are small and follow one another, and each pays the whole latency",
     "put those tensors into one buffer and reduce that, or make the calls between ncclGroupStart "
     "and ncclGroupEnd"},
    {"sockets", saved_by_path, "a setting makes NCCL use sockets where there is a faster path",
     "unless that path is known to be broken, run without "},
};

struct saving {
    const struct remedy *remedy;
    double share; /* of all transfers */
    const struct job_collective *example;
};

/* With no remedy, all of each row counts. */
static struct saving saving_of(const struct job_case *job, const struct remedy *remedy)
{
    struct saving saving = {remedy};
    uint64_t all_ns = 0;
    uint64_t saved_ns = 0;
    uint64_t most_ns = 0;
    for (size_t i = 0; i < job->collective_count; i++) {
        const struct job_collective *row = &job->collectives[i];
        uint64_t ns = scaled(row->transfer_ns, remedy && row->calls ? remedy->saved(row) : !remedy);
        all_ns += row->transfer_ns;
        saved_ns += ns;
        saving.example = ns > most_ns ? row : saving.example;
        most_ns = longer(most_ns, ns);
    }
    saving.share = share_of(saved_ns, all_ns);
    return saving;
}

/* The first that gains enough, since each remedy is surer than the next. */
static struct saving first_saving(const struct job_case *job)
{
    for (const struct remedy *remedy = remedies; remedy < remedies + COUNT_OF(remedies); remedy++) {
        struct saving saving = saving_of(job, remedy);
        if (saving.example &&
            gain_of_job(job, scaled(job->transfer_ns, saving.share)).share >= job->least_gain)
            return saving;
    }
    return saving_of(job, NULL);
}

static bool uses_gloo(const struct job_case *job)
{
    for (size_t i = 0; i < job->collective_count; i++)
        if (job->collectives[i].kind != COLLECTIVE_BY_GLOO)
            return false;
    return job->collective_count;
}

/* NCCL refuses ranks that share a GPU. */
static enum severity say_gloo(const struct job_case *job, struct wording *say)
{
    text_add(&say->facts, ": gloo takes the GPU's tensors through the host's memory");
    text_add(&say->fix, job->may_share_gpus ? "give each rank a GPU of its own, and " : "");
    text_add(&say->fix, "use the nccl backend for tensors on the GPU");
    say->finding->cause = "gloo";
    return job->may_share_gpus ? SEVERITY_NOTE : SEVERITY_WARNING;
}

static enum severity check(const struct job_case *job, struct wording *say)
{
    say->finding->gain = gain_of_job(job, job->transfer_ns);
    if (!job->transfer_ns || say->finding->gain.share < job->least_gain)
        return SEVERITY_NONE;
    struct saving saving = first_saving(job);
    text_add(&say->facts, "collectives that no computation hides take ");
    add_time_a_step(&say->facts, job, job->transfer_ns);
    text_add(&say->facts, job->has_transfer_times
                              ? ", even for the rank that comes last"
                              : ", with any waits, in the rank that spends the least in them");
    text_add(&say->cost, "the GPUs compute nothing meanwhile");
    say->finding->count = longer(job->steps, 1);
    *job->place = saving.example ? saving.example->place : job->ranks[job->count - 1].waits_at;
    if (uses_gloo(job))
        return say_gloo(job, say);
    if (!saving.remedy) {
        text_add(&say->fix, "start them earlier, so that they run beside other work; or send less");
        return SEVERITY_NOTE;
    }
    text_addf(&say->facts, ": %s", saving.remedy->facts);
    text_addf(&say->fix, "%s%s", saving.remedy->fix,
              saving.remedy->saved == saved_by_path ? job->socket_setting : "");
    say->finding->cause = saving.remedy->cause;
    say->finding->gain = gain_of_job(job, scaled(job->transfer_ns, saving.share));
    return SEVERITY_WARNING;
}

const struct rule exposed_communication_rule = {
    .name = "exposed-communication",
    .checks = {CHECK(job, check)},
    .names_no_call = true,
    .rests_on_timing = true,
    .summary = "The GPUs of a job spend time in collectives that no computation hides.",
    .finds =
        "This rule finds time in which a job's GPUs only communicate. Waits for a late rank are "
        "left to `straggler`. `warplint run` and `warplint report` judge it over the reports of "
        "all "
        "ranks, so it is in no single process's log.\n"
        "It is a warning if one of these causes was seen, and its fix would give back the `gain` "
        "threshold (5%): "
        "`accumulation`, where one buffer is reduced in several backward passes with no "
        "optimiser's "
        "kernel in between; "
        "`small-collectives`, where calls of under 256 KiB follow one another; "
        "`sockets`, where a variable such as `NCCL_IB_DISABLE` rules out a faster path that the "
        "hosts have; and `gloo`, for tensors on the GPU. Otherwise it is a note.",
    .why =
        "A collective costs nothing while other kernels run beside it. The rest of its time adds "
        "to every step.",
    .fix = "For `accumulation`, run all micro-batches but the last under `model.no_sync()`. "
           "For `small-collectives`, reduce one buffer in place of many tensors. "
           "For `sockets`, take the variable out. For `gloo`, use the `nccl` backend.",
    .quiet = "The rule stays quiet about collectives that could not be timed, such as those in "
             "graphs, and in a job that hangs. "
             "It does not see NCCL fall back to sockets by itself. "
             "It has not been measured on a cluster.",
    .example_glob = "train.py:36",
};
