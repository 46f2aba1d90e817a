#include "analysis/rules/advice.h"
#include "analysis/rules/rule.h"
#include "analysis/run/stacks/evidence.h"

enum {
    CROWDED_PART = 4
};

#define OVERLAP_CODE                                                                              \
    "speed that code up, or let it overlap the GPU's work: launch the next work before it runs, " \
    "or move it to another thread or to the GPU",                                                 \
        [PYTHON] = "speed that code up, as with one vectorised operation in place of a loop; or " \
                   "move it to the GPU or to another process; or run it less often"
#define PREPARE_AHEAD \
    "prepare the next input on another thread, or in another process, while the GPU works"
#define FEWER_THREADS                                                                             \
    "start no more threads than this process has cores (OMP_NUM_THREADS), or give it more cores", \
        [PYTHON] = "start no more threads than this process has cores (OMP_NUM_THREADS, "         \
                   "MKL_NUM_THREADS), or give it more cores",                                     \
        [PYTORCH] = "start no more threads and loader workers than this process has cores "       \
                    "(torch.set_num_threads, OMP_NUM_THREADS), or give it more cores"
#define IN_BACKGROUND "write from a background thread and go on launching, or write less often"

/* What the GPU waits for, and the fix. An activity with no row has that of IN_CODE. */
static const struct cause_words {
    const char *during;
    struct advice fix;
    const char *switches[TRAINERS]; /* in a framework's own loop, these are the fix */
    bool is_at_loop;                /* the fix is made where the user's loop asks for its data */
} words[ACTIVITY_COUNT] = {
    [IN_CODE] = {"the host runs the program's own code", {{OVERLAP_CODE}}},
    [ASLEEP] = {"the host is blocked or asleep", {{PREPARE_AHEAD}}},
    [AWAITING_THREAD] = {"the host waits for another of its threads", {{OVERLAP_CODE}}},
    [AWAITING_POOL] = {"the host computes with several threads", {{OVERLAP_CODE}}},

    [LOADING] = {"the host gets its next batch", {{PREPARE_AHEAD}}, .is_at_loop = true},
    [LOADING_ALONE] = {"the main process loads data, with no workers",
                       {{"give the DataLoader workers, with num_workers, so that batches are "
                         "prepared while the GPU works"}},
                       {[HF_TRAINER] = "set dataloader_num_workers in TrainingArguments; it is 0"},
                       true},
    [AWAITING_WORKERS] = {"the DataLoader's workers cannot keep up",
                          {{"raise num_workers if there are cores to spare, or make each sample "
                            "cheaper to prepare"}},
                          {[HF_TRAINER] =
                               "raise dataloader_num_workers in TrainingArguments if there are "
                               "cores to spare, or make each sample cheaper to prepare"},
                          true},
    [STARTING_WORKERS] = {"the DataLoader starts its workers again for each epoch",
                          {{"keep the workers: give the DataLoader persistent_workers=True"}},
                          {[HF_TRAINER] =
                               "set dataloader_persistent_workers=True in TrainingArguments"},
                          true},
    [AWAITING_STORAGE] = {"all of the DataLoader's workers are blocked, as on storage",
                          {{"raise num_workers, so that more reads are under way at once; or keep "
                            "the data on a local disk"}},
                          {[HF_TRAINER] =
                               "raise dataloader_num_workers in TrainingArguments, so that more "
                               "reads are under way at once; or keep the data on a local disk"},
                          true},

    [COLLECTING] =
        {"Python collects garbage",
         {{"call gc.freeze() after start-up, so that collections skip what lives on, or "
           "gc.disable() for the loop; if this line calls gc.collect(), call that less often"}}},
    [COLLECTING_ON_REQUEST] = {"gc.collect() runs",
                               {{"call gc.collect() less often, or call gc.freeze() after start-up "
                                 "so that it skips what lives on"}}},
    [AWAITING_GIL] = {"another thread holds the GIL",
                      {{"do that thread's work in another process, as with multiprocessing"}}},

    [FILING] = {"the host is blocked on a file or the network",
                {{"read ahead or write from a background thread while the GPU works, or do this "
                  "less often"}}},
    [REQUESTING] = {"the host makes a request over the network",
                    {{"make the request from a background thread, or less often"}}},
    [LOGGING] = {"the host writes a log or results",
                 {{IN_BACKGROUND}},
                 {[HF_TRAINER] =
                      "raise logging_steps in TrainingArguments, or write from a background thread",
                  [LIGHTNING] =
                      "raise log_every_n_steps in the Trainer, or write from a background thread"}},
    [SAVING] = {"the host saves a checkpoint",
                {{"save from a background thread, or less often",
                  [PYTORCH] = "save from a background thread, as "
                              "torch.distributed.checkpoint.async_save does, or less often"}},
                {[HF_TRAINER] = "save less often: raise save_steps in TrainingArguments",
                 [LIGHTNING] = "save less often, with every_n_train_steps in ModelCheckpoint, or "
                               "add the AsyncCheckpointIO plugin"}},

    [COMPILING] =
        {"the framework compiles again",
         {{"pad the inputs to a few fixed shapes, and keep other arguments constant",
           [PYTORCH] = "pad the inputs to a few fixed shapes or compile with dynamic=True, and "
                       "pass changing numbers as tensors; TORCH_LOGS=recompiles says what changed",
           [JAX] = "pad the inputs to a few fixed shapes, and make each jitted function once; "
                   "JAX_EXPLAIN_CACHE_MISSES=1 says what changed"}}},
    [PLANNING] = {"the host is in a library call that plans or tunes for each new shape",
                  {{"pad the inputs to a few fixed shapes, and keep their plans",
                    [PYTORCH] = "pad the inputs to a few fixed shapes; if they must vary, leave "
                                "torch.backends.cudnn.benchmark off"}}},

    [AWAITING_CPU] = {"the host's threads wait for a CPU", {{FEWER_THREADS}}},
    [CROWDED_OUT] =
        {"the host waits for a CPU that other processes have",
         {{"run fewer other processes or workers on its cores, or give it cores of its own"}}},
    [THROTTLED] = {"a CPU quota holds the process back",
                   {{"raise the container's CPU limit, or start no more threads than it allows "
                     "(OMP_NUM_THREADS)"}}},
};

static void add_frames(struct text *facts, const struct evidence *evidence)
{
    if (!evidence->lines[0].line)
        return;
    text_add(facts, ": ");
    if (evidence->is_spread || (!evidence->library && evidence->lines[0].share < 0.5)) {
        add_line_shares(facts, evidence);
        return;
    }
    text_add(facts, "in ");
    add_frame_words(facts, evidence->users);
    if (evidence->library) {
        text_add(facts, ", within ");
        add_frame_words(facts, evidence->library);
    }
    if (evidence->thread)
        text_addf(facts, ", on the thread that runs %s",
                  function_words(evidence->thread->key.function));
}

/* Without a stack, all that is known is where the gap ends, and what lay before it. */
static struct subject subject_of(const struct claim *claim, const struct evidence *evidence)
{
    bool is_at_loop =
        words[evidence->activity].is_at_loop && !evidence->trainer && evidence->caller;
    const struct site *site = site_of_stack(is_at_loop ? evidence->caller : evidence->users);
    if (site)
        return (struct subject){.site = site};
    return (struct subject){
        .site = claim->site, claim_from(claim), claim_from(claim) ? claim->site : NULL};
}

static enum severity severity_of(const struct idle_case *idle, enum activity activity)
{
    /* On a machine with other work, a thread waits for a CPU now and then whatever its settings. */
    if ((activity == AWAITING_CPU || activity == CROWDED_OUT) &&
        idle->loop->loss.ns * CROWDED_PART < idle->loop->turns.ns)
        return SEVERITY_NOTE;
    return SEVERITY_WARNING;
}

static enum severity check(const struct idle_case *idle, struct wording *say)
{
    const struct tally *tally = &idle->line->tally;
    if (!(claim_of_kind(idle, CLAIM_HOST) || claim_of_kind(idle, CLAIM_STACK)) ||
        !whole_loop_of(idle->line).loss.ns)
        return SEVERITY_NONE;
    struct stack_times times = stack_times_of(idle->run, idle->claim->subject);
    struct evidence evidence = evidence_in(&times);
    stack_times_free(&times);
    const struct cause_words *chosen =
        &words[words[evidence.activity].during ? evidence.activity : IN_CODE];
    uint64_t count = longer((tally->gaps.parts + PARTS_OF_A_GAP / 2) / PARTS_OF_A_GAP, 1);
    text_addf(&say->facts, "the GPU waits about %s at a time while %s",
              word_duration(tally->gaps.ns / count).s, chosen->during);
    if (chosen == &words[IN_CODE] && idle->run->gaps[GAP_UNSEEN_MPI])
        text_add(&say->facts, " or waits in MPI");
    add_frames(&say->facts, &evidence);
    text_add(&say->cost, "the GPU has nothing to do meanwhile");
    const char *its_switch = chosen->switches[evidence.trainer];
    text_add(&say->fix,
             its_switch ? its_switch : advice_for(&chosen->fix, idle->run, idle->claim->site));
    say->finding->cause = name_of_cause(activity_info(evidence.activity)->cause);
    say->finding->subject = subject_of(idle->claim, &evidence);
    say->finding->count = count;
    return severity_of(idle, evidence.activity);
}

const struct rule gpu_starved_rule = {
    .name = "gpu-starved",
    .checks = {CHECK(idle, check)},
    .names_no_call = true,
    .summary = "The GPU idles while the host loads data, collects garbage, writes files or runs "
               "other code.",
    .finds =
        "This rule finds a loop in which the GPU runs out of work while the host does "
        "something else. "
        "While the GPU idles, warplint reads the stack and the state of the thread that feeds "
        "it, and of any thread that this one waits for. "
        "The finding names the innermost line of yours that holds most of the time, and one "
        "of these causes: "
        "`data-loading`, `garbage-collection`, `gil`, `file-io`, `compilation`, `library`, "
        "`cpu-contention`, or `code` for anything else. "
        "Lines with one cause that are too slight by themselves add up to one finding, and so do "
        "the functions that one line calls. "
        "Where no stack can be read, it names the CUDA calls before and after the pause.\n"
        "A pause must be longer than a launch takes to issue: 60 us in native code, and 1 ms in "
        "Python. "
        "It is a warning if the fix would give back at least the `gain` threshold (5%) of the "
        "time in which the loop runs.",
    .why = "The GPU can run only what the host has queued. While the host loads a batch, writes a "
           "checkpoint or computes in NumPy, the queue runs dry. Faster kernels then gain nothing.",
    .fix =
        "The finding gives the fix for its cause, and names the switch where the Hugging Face "
        "Trainer or Lightning has one.\n"
        "For `data-loading`, give the `DataLoader` workers with `num_workers`, or more of them, "
        "and keep them between epochs with `persistent_workers=True`. "
        "For `garbage-collection`, call `gc.freeze()` after start-up, and `gc.collect()` seldom. "
        "For `gil`, move the other thread's work to a process. "
        "For `file-io`, write from a background thread, or less often. "
        "For `compilation` and `library`, pad the inputs to a few fixed shapes. "
        "For `cpu-contention`, start no more threads and processes than there are cores. "
        "For `code`, speed the line up, or let it overlap the GPU's work.",
    .quiet =
        "The rule stays quiet about start-up, about a pause that does not recur, and about "
        "pauses that cost under 1%. A pause must come `repeats` times (5) after its first. At "
        "exit, half as many are enough if its cause is not `code` and it came throughout the run. "
        "It also stays quiet while the host's stack shows it asleep, as a server is between "
        "requests. "
        "A program that trains a model has no requests, so there a sleep of under 3 s counts "
        "as a wait for data. "
        "warplint tells training from a library's backward and optimiser kernels.\n"
        "Time in a collective is left to `straggler` and `exposed-communication`. "
        "A pause of under 20 ms in PyTorch's optimiser is the cost of issuing its launches, and is "
        "left to `launch-bound`. "
        "Waits for a CPU that take under a quarter of the loop's time are a note. Idle time "
        "that an earlier wait has caused is left to "
        "the rule about that wait. "
        "A running process logs the warning once the pause has recurred for 2.5 s, and "
        "otherwise at exit.",
    .example_glob = "train.py:36",
};
