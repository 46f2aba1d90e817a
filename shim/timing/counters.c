#include "shim/timing/counters.h"

#include "shim/driver/driver.h"
#include "shim/driver/pause.h"
#include "shim/os/forks.h"
#include "shim/os/futex.h"
#include "shim/os/sanitizers.h"
#include "shim/process/own_thread.h"
#include "shim/timing/nvml.h"
#include "shim/track/queue.h"

/* A short program is spared the start of NVML. */
#define BUSY_BEFORE_START (500 * MILLISECOND)
/* A reading takes 1.5 ms, and gives the means since the one before, so a long run needs few. */
#define SHORTEST_PERIOD SECOND
#define LONGEST_PERIOD (5 * SECOND)

enum stage {
    UNSTARTED,
    WAITING,
    ASKED,
    ANSWERED,
    ENDED,
};

/* From `gpus` on, it is the reader's while that is ASKED, and otherwise the helper's. */
static struct reader {
    bool enabled, has_rank;
    uint64_t due_at, turns, asked_at[MAX_GPUS];
    atomic_uint stage;
    atomic_int id;
    uint64_t gpus; /* a bit for each one to read */
    struct nvml_wishes wishes;
    struct nvml_readings readings[MAX_GPUS];
    uint64_t cpu_ns;
} reader;

void counters_start(const struct start *start)
{
    reader = (struct reader){start->settings.counters, start->process.rank >= 0};
}

void counters_after_fork(void)
{
    reader = (struct reader){0};
    nvml_after_fork();
}

/* A child that found one of NVML's locks taken would hang in its own use of NVML. */
static void read_gpus(void)
{
    forks_hold_off();
    hide_from_sanitizer();
    bool may_call = reader_calls_begin();
    for (int i = 0; may_call && i < MAX_GPUS; i++)
        if (reader.gpus >> i & 1)
            nvml_read(i, reader.wishes, &reader.readings[i]);
    reader_calls_end();
    show_to_sanitizer();
    forks_allow();
    reader.cpu_ns = ns_on(CLOCK_THREAD_CPUTIME_ID);
}

static void *read_when_asked(void *unused)
{
    own_thread_begin("warplint-nvml");
    reader.id = (int)syscall(SYS_gettid);
    for (unsigned stage; (stage = reader.stage) != ENDED;) {
        if (stage == ASKED) {
            read_gpus();
            atomic_compare_exchange_strong(&reader.stage, &stage, ANSWERED);
        } else {
            wait_while(&reader.stage, stage, 60 * SECOND);
        }
    }
    own_thread_end();
    return unused;
}

static void set_stage(enum stage stage)
{
    reader.stage = stage;
    wake_all(&reader.stage);
}

/* The helper leaves its own stretch meanwhile, since a second one would wait for a fork. */
static bool start_reader(void)
{
    end_allocating();
    reader.enabled = own_thread_start(read_when_asked);
    begin_allocating();
    return reader.enabled;
}

static bool knows_bus(int ordinal)
{
    struct speed *speed = &reader.readings[ordinal].speed;
    if (speed->bus[0])
        return true;
    begin_calling_out();
    if (helper_calls_begin() &&
        !ASK(cuDeviceGetPCIBusId, speed->bus, (int)sizeof(speed->bus), ordinal))
        speed->bus[0] = '\0';
    helper_calls_end();
    end_calling_out();
    return speed->bus[0];
}

/* Those that have worked since their last reading. */
static void choose_gpus(void)
{
    const struct run *run = &open_linter()->run;
    uint64_t at_work = 0;
    reader.wishes =
        (struct nvml_wishes){run->gpu_is_shared, reader.has_rank || has_communicated(run)};
    for (int i = 0; i < run->watch.gpu_limit; i++) {
        const struct gpu_watch *gpu = run->watch.gpus[i];
        bool is_due = gpu && gpu->busy_ns >= BUSY_BEFORE_START &&
                      run->profile.gpus[i].last_at > reader.asked_at[i];
        at_work |= (uint64_t)is_due << i;
    }
    close_linter();
    reader.gpus = 0;
    for (int i = 0; i < MAX_GPUS; i++) {
        if (at_work >> i & 1 && knows_bus(i)) {
            reader.gpus |= UINT64_C(1) << i;
            reader.asked_at[i] = clock_ns();
        }
    }
}

static void ask_reader(void)
{
    choose_gpus();
    if (!reader.gpus)
        reader.due_at = clock_ns() + SHORTEST_PERIOD / 10;
    else if (reader.stage == WAITING || start_reader())
        set_stage(ASKED);
}

static void take_answers(void)
{
    struct linter *linter = open_linter();
    for (int i = 0; i < MAX_GPUS; i++) {
        const struct nvml_readings *readings = &reader.readings[i];
        if (!(reader.gpus >> i & 1))
            continue;
        if (readings->counters.covered_ns)
            linter_set_counters(linter, i, &readings->counters);
        if (reader.wishes.speed)
            linter->run.watch.gpus[i]->speed = readings->speed;
    }
    close_linter();
    reader.stage = WAITING;
    reader.due_at =
        clock_ns() + longer(SHORTEST_PERIOD, shorter(reader.turns++ * SECOND / 2, LONGEST_PERIOD));
}

void counters_turn(void)
{
    enum stage stage = reader.stage;
    if (stage == ANSWERED)
        take_answers();
    else if (reader.enabled && stage <= WAITING && clock_ns() >= reader.due_at)
        ask_reader();
}

uint64_t counters_cpu_ns(void)
{
    enum stage stage = reader.stage;
    if (stage == WAITING || stage == ANSWERED)
        return reader.cpu_ns;
    return reader.id ? cpu_ns_of(reader.id) : 0;
}

bool counters_end_reader(void)
{
    enum stage stage = reader.stage;
    if (stage == UNSTARTED || stage == ENDED)
        return false;
    set_stage(ENDED);
    return true;
}
