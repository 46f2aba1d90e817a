#include "tests/support/live.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/run/watch/polls.h"
#include "shim/os/clock.h"
#include "shim/output/output.h"
#include "shim/timing/sampler.h"
#include "shim/track/images.h"
#include "shim/track/queue.h"

#define HELPER_PERIOD (4 * MILLISECOND * live.coarseness * live.coarseness)
#define POLL_PERIOD (MILLISECOND * live.coarseness)

enum {
    GPUS = 2
};

static struct {
    uint64_t now, helper_ran_at; /* `now` is 0 in a test that keeps the real clock */
    uint64_t events, saving_ns;
    int saves;
    struct outcome files;
    struct gpu gpus[GPUS];
    struct catalog catalog;
    struct linter linter;
    struct work_end work_ends[WINDOW_MARKERS];
    uint16_t markers;
    uint64_t polled_at, done_at[GPUS], launched_at[GPUS];
    uint64_t faults, coarseness;
    struct host_reading host;
    struct stack_tree stacks;
} live;

bool live_is_locked;
const char *live_range;
int live_questions;

int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!live.now)
        return __real_clock_gettime(clock, time);
    *time = (struct timespec){(time_t)(live.now / SECOND), (long)(live.now % SECOND)};
    return 0;
}

/* These stand in for the parts of the shim that need threads or a driver. */
struct linter *open_linter(void)
{
    live_is_locked = true;
    return &live.linter;
}

void close_linter(void)
{
    live_is_locked = false;
}

uint64_t queue_position(void)
{
    return live.events;
}

void sampler_tick(struct run *run, uint64_t since)
{
    (void)run;
    (void)since;
}

int images_save(const char *report_path)
{
    (void)report_path;
    live.now += live.saving_ns;
    live.saves++;
    return 0;
}

static void add(struct event event, unsigned thread)
{
    event.time = live.now;
    live.events++;
    linter_add_event(&live.linter, &event, thread);
}

void live_start(const char *const *variables)
{
    memset(&live, 0, sizeof(live));
    live.coarseness = 1;
    live.files.folder = new_folder();
    live.now = live.helper_ran_at = live.polled_at = 100 * SECOND;
    clearenv();
    setenv("WARPLINT_LOG", "log", 1);
    setenv("WARPLINT_DIR", "reports", 1);
    while (variables && *variables)
        putenv((char *)*variables++);
    int connections = connections_parse(getenv("CUDA_DEVICE_MAX_CONNECTIONS"));
    struct start start = {.setup = {connections, connections, getenv("CUDA_LAUNCH_BLOCKING"),
                                    !getenv("WARPLINT_TIMING")},
                          {.pid = 1, .rank = -1},
                          live.files.folder};
    settings_read(&start.settings, &start.complaints);
    linter_start(&live.linter, &start.setup, &start.settings.rules);
    output_start(&start);
    settings_free(&start.settings);
    for (int i = 0; i < GPUS; i++) {
        gpu_from_arch("sm_90", &live.gpus[i]);
        live.gpus[i].sm_count = 132;
        live.gpus[i].memory_bytes = (size_t)80 << 30;
        live.gpus[i].ordinal = i;
        live.gpus[i].clock_khz = 1980000;
        live.gpus[i].memory_clock_khz = 3201000;
        live.gpus[i].memory_bus_bits = 6016;
        add((struct event){.gpu = &live.gpus[i], EVENT_CONTEXT_START, (uint8_t)i}, 0);
    }
}

void live_create_stream(uintptr_t stream, bool blocking, int priority)
{
    add((struct event){.stream = {stream, priority, !blocking}, EVENT_STREAM_CREATE}, 0);
}

#define OR(value, otherwise) ((value) ? (value) : (otherwise))

static struct site *site_for(struct live_wait wait)
{
    struct place place = {
        OR(wait.call, "call"),
        wait.entry,
        {{OR(wait.library, "app")}, {OR(wait.caller, "app"), NULL, (uintptr_t)wait.line}},
        wait.entry || wait.caller ? 2 : 1,
        wait.python_file,
        wait.line,
        .package_depth = wait.package_depth};
    return catalog_site(&live.catalog, (uint64_t)wait.line << 16 | wait.resource << 8 | wait.kind,
                        &place);
}

static struct configuration *configuration_for(struct live_launch launch)
{
    struct kernel_facts facts = {OR(launch.registers, 32), 0, launch.local_bytes, 1024};
    struct launch_config config = {{OR(launch.block, 256), OR(launch.rows, 1), 1},
                                   .dynamic_shared = launch.shared,
                                   .carveout = CARVEOUT_DEFAULT,
                                   .driver_blocks_per_sm = -1};
    const struct site *site =
        site_for((struct live_wait){.line = launch.library ? launch.line : 0,
                                    .python_file = launch.library ? launch.python_file : NULL,
                                    .library = launch.library,
                                    .caller = launch.caller});
    struct kernel *kernel =
        catalog_kernel(&live.catalog, OR(launch.kernel, "k"), &live.gpus[launch.gpu], &facts, site);
    kernel->image = launch.image;
    return catalog_configuration(&live.catalog, kernel, &config, site);
}

struct gpu *live_gpu(int ordinal)
{
    return &live.gpus[ordinal];
}

void live_memory(struct memory_event memory)
{
    add((struct event){.memory = memory, EVENT_MEMORY, NO_CONTEXT}, 0);
}

static void push_frame(struct stack **stack, char *frame)
{
    if (*frame == '#') {
        enum activity mark = (enum activity)strtol(frame + 1, NULL, 10);
        cr_assert(tree_push_mark(&live.stacks, stack, mark, mark == IN_CUDA_CALL ? "call" : NULL));
        return;
    }
    if (*frame == '@') {
        cr_assert(tree_push(
            &live.stacks, stack,
            tree_function(&live.stacks, (struct function_key){frame + 1, "", FRAME_OPERATOR}), 0));
        return;
    }
    const char *file = strsep(&frame, ":");
    const char *name = strsep(&frame, ":");
    const struct function *function = tree_function(
        &live.stacks,
        (struct function_key){name, file, strstr(file, ".so") ? FRAME_NATIVE : FRAME_PYTHON,
                              !strchr(file, '/')});
    cr_assert(function && frame &&
              tree_push(&live.stacks, stack, function, strtoul(frame, NULL, 10)));
}

static struct stack *stack_at(const char *frames)
{
    char *words = strdup(frames);
    struct stack *stack = NULL;
    for (char *rest = words; rest;)
        push_frame(&stack, strsep(&rest, " "));
    free(words);
    return stack;
}

void live_counters(struct counters counters)
{
    linter_set_counters(&live.linter, 0, &counters);
}

void live_launch(struct live_launch launch)
{
    struct configuration *configuration = configuration_for(launch);
    uint64_t grid = grid_pack((struct dim){OR(launch.grid, 8448), 1, 1});
    uint64_t end = live.now + (uint64_t)(launch.runs_until_ms * MILLISECOND);
    uint16_t marker = 0;
    if (launch.runs_until_ms > 0) {
        live.work_ends[live.markers++] = (struct work_end){end, end + 10 * MICROSECOND};
        marker = (uint16_t)(live.linter.run.window.generation << MARKER_BITS | live.markers);
    }
    uint16_t ticket = launch.us > 0 && !launch.is_unsampled;
    if (launch.line)
        add((struct event){.site = site_for((struct live_wait){.line = launch.line,
                                                               .python_file = launch.python_file}),
                           EVENT_PLACE},
            0);
    if (launch.shape.batch)
        add((struct event){.shape = launch.shape, EVENT_PRODUCT, (uint8_t)launch.gpu}, 0);
    if (launch.stack && !launch.is_unsampled)
        add((struct event){.stack = stack_at(launch.stack), EVENT_STACK}, 0);
    live.launched_at[launch.gpu] = live.now;
    live.done_at[launch.gpu] =
        longer(live.done_at[launch.gpu], live.now) + (uint64_t)(launch.us * MICROSECOND);
    add((struct event){.launch = {OR(launch.stream, 8), configuration, grid, ticket},
                       launch.captured ? EVENT_CAPTURED : EVENT_LAUNCH,
                       (uint8_t)launch.gpu,
                       marker},
        0);
    if ((launch.shape.batch || launch.continues_product) && !launch.is_followed)
        add((struct event){.kind = EVENT_PRODUCT_END}, 0);
    if (ticket)
        add((struct event){.sample = {(uint64_t)(launch.us * MICROSECOND), SAMPLE_EXACT, ticket},
                           EVENT_SAMPLE,
                           (uint8_t)launch.gpu},
            0);
}

void live_wait(struct live_wait wait)
{
    uintptr_t stream = OR(wait.stream, 8);
    uint64_t bytes = OR(wait.bytes, 4);
    uint64_t began_at = live.now;
    bool waits = wait.kind < EVENT_ALLOCATION ||
                 (wait.kind == EVENT_FREE && wait.resource <= RESOURCE_MANAGED);
    live_work((waits ? (double)between(live.now, live.done_at[wait.gpu]) / MILLISECOND : 0) +
              wait.us / 1000);
    if (wait.copy)
        add(
            (struct event){
                .work = {stream, wait.copy, {bytes}, .has_wait = true, .is_pinned = wait.is_pinned},
                EVENT_WORK,
                (uint8_t)wait.gpu},
            wait.thread);
    struct event event = {.wait = {{stream}, site_for(wait), live.now - began_at},
                          (uint8_t)wait.kind,
                          (uint8_t)wait.gpu};
    if (wait.kind >= EVENT_ALLOCATION) {
        event.wait.handle = wait.handle;
        event.wait.resource = wait.resource;
        event.wait.kib = wait.kib;
    } else if (wait.kind >= EVENT_BLOCKING_COPY) {
        event.wait.size = size_pack(bytes);
    }
    add(event, wait.thread);
}

void live_copy(struct live_wait copy)
{
    const struct gpu_watch *gpu = live.linter.run.watch.gpus[0];
    if (gpu && (gpu->wants_launcher || gpu->gap.polls))
        add((struct event){.site = site_for(copy), EVENT_PLACE}, 0);
    live.launched_at[0] = live.now;
    live.done_at[0] = longer(live.done_at[0], live.now) + (uint64_t)(copy.us * MICROSECOND);
    live_add_work((struct work_event){copy.stream, OR(copy.copy, OP_COPY_IN), {OR(copy.bytes, 4)}});
}

void live_add_work(struct work_event work)
{
    work.stream = OR(work.stream, 8);
    add((struct event){.work = work, EVENT_WORK}, 0);
}

void live_fault(int faults)
{
    TIMES (faults) {
        live.faults++;
        live_work(0.1);
    }
}

void live_refuse(struct live_launch launch)
{
    const struct configuration *configuration = configuration_for(launch);
    struct dim grid = {OR(launch.grid, 8448), 1, 1};
    struct attempt attempt = {&configuration->fit, grid, {49152}, CUDA_ERROR_INVALID_VALUE};
    struct subject subject = {configuration->key.kernel, .grid = grid,
                              configuration->key.config.block, launch.shared, configuration->site};
    if (linter_add_attempt(&live.linter, &attempt, &subject))
        output_update(UPDATE_NOW);
}

void live_end_window(void)
{
    linter_end_window(&live.linter, live.work_ends);
    live.markers = 0;
}

/* As in the shim, each slot of time has one poll, at a random moment. */
static uint64_t next_poll_at(void)
{
    return live.polled_at + hash_mix(live.polled_at) % POLL_PERIOD;
}

static void poll(int ordinal)
{
    struct gpu_watch *gpu = live.linter.run.watch.gpus[ordinal];
    if (!gpu)
        return;
    struct poll poll = {live.now,          live.polled_at,
                        POLL_PERIOD,       live.done_at[ordinal] > live.now ? GPU_BUSY : GPU_IDLE,
                        .host = live.host, .range = live_range};
    poll.is_being_fed =
        polls_expect_launches(gpu) && live.now < live.launched_at[ordinal] + 40 * MICROSECOND;
    poll.state = poll.is_being_fed && polls_can_do_without_asking(gpu) ? GPU_BEING_FED : poll.state;
    live_questions += poll.state != GPU_BEING_FED;
    linter_add_poll(&live.linter, ordinal, &poll);
}

void live_pass(double ms)
{
    uint64_t end = live.now + (uint64_t)(ms * MILLISECOND);
    for (uint64_t at; (at = shorter(next_poll_at(), live.helper_ran_at + HELPER_PERIOD)) <= end;) {
        live.now = longer(live.now, at);
        if (at == next_poll_at()) {
            live.polled_at += POLL_PERIOD;
            linter_add_faults(&live.linter, live.faults, live.now);
            live.faults = 0;
            for (int i = 0; i < GPUS; i++)
                poll(i);
        } else {
            live.helper_ran_at = at;
            output_update(UPDATE_ROUTINE);
        }
    }
    live.now = longer(live.now, end);
}

void live_pass_as(double ms, struct host_reading host)
{
    live.host = host;
    live_pass(ms);
    live.host = (struct host_reading){0};
}

void live_pass_at(double ms, const char *frames, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, frames);
    (void)vsnprintf(line, sizeof(line), frames, arguments);
    va_end(arguments);
    live_pass_as(ms, (struct host_reading){.stack = stack_at(line)});
}

void live_work(double ms)
{
    live_pass_as(ms, (struct host_reading){HOST_RUNNABLE, POLL_PERIOD});
}

void live_coarsen(unsigned factor)
{
    live.coarseness = factor;
}

const char *live_folder(void)
{
    return live.files.folder;
}

void live_stop(double ms)
{
    live.now += (uint64_t)(ms * MILLISECOND);
    live.helper_ran_at = live.now;
    live.polled_at += between(live.polled_at, live.now) / POLL_PERIOD * POLL_PERIOD;
}

json_t *live_finding(const char *rule)
{
    return element_with(live_report(), "findings", "rule", rule);
}

const char *live_severity(const char *rule)
{
    return live_finding(rule) ? string_at(live_finding(rule), "severity") : "none";
}

double live_ms(const char *path)
{
    return (double)number_at(live_report(), path) / MILLISECOND;
}

double live_part_ms(const char *list, const char *name)
{
    return (double)number_at(element_with(live_report(), list, "name", name), "ns") / MILLISECOND;
}

double live_gain_ms(const char *rule)
{
    return json_number_value(json_object_get(live_finding(rule), "gain_ns")) / MILLISECOND;
}

void live_set_saving_ms(int ms)
{
    live.saving_ns = (uint64_t)ms * MILLISECOND;
}

int live_saves(void)
{
    return live.saves;
}

void live_exit(void)
{
    output_update(UPDATE_LAST);
}

const char *live_log(void)
{
    const char *log = file_of(&live.files, "log");
    return log ? log : "";
}

json_t *live_report(void)
{
    read_reports(&live.files);
    return live.files.report;
}
