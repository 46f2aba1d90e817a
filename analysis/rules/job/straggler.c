#include <inttypes.h>

#include "analysis/rules/job_case.h"

/* The clocks of healthy GPUs differ by less. */
#define SLOWER_CLOCK 0.97

static bool are_of_one_host(const struct job_rank *ranks, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (strcmp(ranks[i].host, ranks->host) != 0)
            return false;
    return true;
}

static void add_late_ranks(struct text *out, const struct job_case *job)
{
    const struct job_rank *rank = job->ranks;
    size_t count = job->lateness.count;
    bool names_host = !are_of_one_host(rank, job->count);
    if (count > 1 && names_host && are_of_one_host(rank, count))
        text_addf(out, "%zu ranks on %.64s, such as ", count, rank->host);
    else if (count > 1)
        text_addf(out, "%zu ranks, such as ", count);
    if (rank->rank >= 0)
        text_addf(out, "rank %" PRId64, rank->rank);
    else
        text_addf(out, "process %" PRId64, rank->pid);
    if (names_host && (count == 1 || !are_of_one_host(rank, count)))
        text_addf(out, " on %.64s", rank->host);
}

static void say_who(const struct job_case *job, struct wording *say)
{
    size_t others = job->count - job->lateness.count;
    text_addf(&say->facts, "%s ", others == 1 ? "the other rank waits" : "the other ranks wait");
    add_time_a_step(&say->facts, job, job->lateness.ns);
    text_add(&say->facts, " for ");
    add_late_ranks(&say->facts, job);
}

static int rounded(double share)
{
    return (int)(share < 1e6 ? share * 100 + 0.5 : 1e8);
}

static void say_host(const struct lateness *late, struct wording *say)
{
    text_add(&say->facts, ", whose GPU idles for its host");
    if (late->cause != CAUSE_CODE)
        text_addf(&say->facts, ", in %s", host_cause_name((int)late->cause)->words);
    text_add(&say->fix, late->place
                            ? "make this line as fast on that rank as on the others, or let "
                              "it overlap the GPU's work"
                            : "look at that rank's own report, for what its host does");
    say->finding->cause = name_of_cause(late->cause);
}

static void say_work(const struct lateness *late, struct wording *say)
{
    text_addf(&say->facts, ", which has more work: its kernels take %d%% longer",
              rounded(late->excess));
    text_add(&say->fix, "divide the work evenly: the batches among data-parallel ranks, and the "
                        "layers among the stages of a pipeline");
    say->finding->cause = "more-work";
}

static void say_kernels(const struct job_rank *rank, const struct lateness *late,
                        struct wording *say)
{
    text_addf(&say->facts, ", whose kernels take %d%% longer", rounded(late->excess));
    if (!rank->megahertz || rank->megahertz > scaled(late->usual_megahertz, SLOWER_CLOCK)) {
        text_add(&say->fix, "run that rank on another GPU: if it is still late, it has larger "
                            "inputs or too many of a pipeline's layers, and otherwise that GPU is "
                            "slower or has other work");
        say->finding->cause = "longer-kernels";
        return;
    }
    text_addf(&say->facts, ": its GPU runs at %" PRIu64 " MHz, against %" PRIu64, rank->megahertz,
              late->usual_megahertz);
    bool is_hot = rank->held_by_heat > 0 && rank->held_by_heat >= rank->held_by_power;
    double held = is_hot ? rank->held_by_heat : rank->held_by_power;
    if (held > 0)
        text_addf(&say->facts, ", and %s held it back in %d%% of the readings",
                  is_hot ? "heat" : "its power limit", rounded(held));
    text_addf(&say->fix, "check that GPU's %s with nvidia-smi -q, or leave its host out of the job",
              is_hot     ? "cooling"
              : held > 0 ? "power limit"
                         : "clock settings");
    say->finding->cause = "slower-gpu";
}

static void say_turns(const struct job_case *job, struct wording *say)
{
    const struct lateness *late = &job->lateness;
    text_add(&say->facts, "the ranks wait ");
    add_time_a_step(&say->facts, job, late->ns);
    text_add(&say->facts, " for one another, since ");
    if (late->kind == LATE_BY_UNEVEN_WORK) {
        text_addf(&say->facts,
                  "their work is uneven: between two collectives, one or another of "
                  "them launches %d%% more blocks than their mean",
                  rounded(late->excess));
        text_add(&say->fix,
                 "give all ranks the same amount in each step: batch by tokens, or group "
                 "samples of about one length, as group_by_length does");
        say->finding->cause = "uneven-work";
        return;
    }
    text_addf(&say->facts, "each pauses in other steps, in %s",
              late->cause == CAUSE_CODE ? "its own code"
                                        : host_cause_name((int)late->cause)->words);
    text_add(&say->fix, late->cause == CAUSE_GARBAGE_COLLECTION
                            ? "call gc.freeze() after start-up; or call gc.disable(), and "
                              "gc.collect() in the same steps on every rank"
                            : "make those pauses shorter, or have all ranks take them in the same "
                              "steps");
    say->finding->cause = name_of_cause(late->cause);
}

static enum severity check(const struct job_case *job, struct wording *say)
{
    const struct lateness *late = &job->lateness;
    if (!late->kind)
        return SEVERITY_NONE;
    (is_moving(late) ? say_turns : say_who)(job, say);
    if (late->kind == LATE_BY_HOST)
        say_host(late, say);
    else if (late->kind == LATE_BY_WORK)
        say_work(late, say);
    else if (late->kind == LATE_BY_KERNELS)
        say_kernels(job->ranks, late, say);
    text_add(&say->cost, "the whole job goes at the pace of the rank that comes last");
    say->finding->gain = gain_of_job(job, job_gain_ns(late));
    say->finding->count = longer(job->steps, 1);
    *job->place = late->place;
    return SEVERITY_WARNING;
}

const struct rule straggler_rule = {
    .name = "straggler",
    .checks = {CHECK(job, check)},
    .names_no_call = true,
    .rests_on_timing = true,
    .summary = "The ranks of a job wait for one that is late.",
    .finds =
        "This rule finds the rank, the host or the stage of a pipeline that the others wait for, "
        "in NCCL, gloo or MPI. `warplint run` and `warplint report` judge it over the reports of "
        "all ranks, so it is in no single process's log.\n"
        "The cause comes from the late rank's own time, held against that of the ranks which make "
        "the same calls. If its GPU idles, it is one of the causes of `gpu-starved`, with its "
        "line. Otherwise it is `more-work`, `slower-gpu` if NVML has shown a lower clock, or "
        "`longer-kernels`.\n"
        "It also finds lateness that moves from rank to rank: pauses of 20 ms or more that the "
        "ranks take in different steps, and `uneven-work`. "
        "The gain is the job's, and must reach the `gain` threshold (5%).",
    .why =
        "A collective ends only when every rank has joined it, so the whole job goes at the pace "
        "of its slowest rank. NCCL's kernels spin while they wait, so the ranks that wait look "
        "the busiest.",
    .fix =
        "For a line, make it as fast on that rank as on the others. For `more-work` and "
        "`uneven-work`, divide batches by tokens and not by samples, and move layers between "
        "stages. For `slower-gpu`, check the cooling and the power limit, or leave the host out. "
        "For garbage collection, call `gc.freeze()`, or collect in the same steps on every rank.",
    .quiet = "The rule stays quiet if the other ranks were not seen to wait, about start-up and "
             "single pauses, in a job that hangs, and in a run of under 0.3 s. "
             "Where ranks share a GPU, longer kernels alone accuse nobody. "
             "It names one cause for each job, so a second straggler may show once the first is "
             "mended. It has not been measured on a cluster.",
    .example_glob = "train.py:36",
};
