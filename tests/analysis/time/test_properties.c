/* What must hold of any run, on generated ones. */
#include "analysis/pipeline/span.h"
#include "shim/output/output.h"
#include "shim/track/queue.h"
#include "tests/support/live.h"
#include "tests/support/scripts.h"

enum {
    RUNS = 12,
    PHASES = 4,
};

enum kind_of_loop {
    STARVED,
    WAITING,
    READING_BACK,
    FULL,
    SERVING,
    SHAPES,
};

/* A loop with lines and a kernel of its own. */
struct stretch {
    enum kind_of_loop shape;
    int line, gpu, steps;
    double kernel_ms, host_ms;
};

struct program {
    struct stretch phases[PHASES];
    char prefix; /* of its kernels' names */
    int turn_of_gpus;
};

static int drawn(uint64_t *state, int below)
{
    return (int)(random_next(state) % (uint64_t)below);
}

static struct program generated(uint64_t seed, int gpus)
{
    struct program program = {.prefix = 'k'};
    seed <<= 32;
    for (int i = 0; i < PHASES; i++) {
        struct stretch *phase = &program.phases[i];
        *phase = (struct stretch){(enum kind_of_loop)drawn(&seed, SHAPES), 10 * (i + 1)};
        phase->gpu = drawn(&seed, gpus);
        phase->steps = 150 + drawn(&seed, 150);
        phase->kernel_ms = 3 + drawn(&seed, 6);
        phase->host_ms = phase->shape == FULL ? 0 : 4 + drawn(&seed, 6);
    }
    return program;
}

static void run_step(const struct stretch *phase, const char *kernel, int gpu)
{
    LAUNCH_OF(kernel, .block = phase->shape == FULL ? 8 : 256, .us = 1000 * phase->kernel_ms,
              .gpu = gpu, .line = phase->line, .python_file = "app.py");
    if (phase->shape == WAITING)
        WAIT_OF(EVENT_STREAM_SYNC, .line = phase->line + 1, .python_file = "app.py", .gpu = gpu);
    else if (phase->shape == READING_BACK)
        WAIT_OF(EVENT_BLOCKING_COPY, OP_COPY_OUT, phase->line + 1, .python_file = "app.py",
                .gpu = gpu);
    else
        live_work(phase->kernel_ms);
    (phase->shape == SERVING ? live_pass
                             : live_work)(phase->host_ms * (phase->shape == SERVING ? 3 : 1));
}

static void run_phase(const struct program *program, int index)
{
    const struct stretch *phase = &program->phases[index];
    char kernel[] = {program->prefix, (char)('0' + phase->line / 10), 0};
    TIMES (phase->steps)
        run_step(phase, kernel, (phase->gpu + program->turn_of_gpus) % 2);
}

static json_t *report_of(struct program program)
{
    live_start(NULL);
    for (int i = 0; i < PHASES; i++)
        run_phase(&program, i);
    live_exit();
    return live_report();
}

static void begin_span(void)
{
    span_begin(open_linter(), clock_ns());
    close_linter();
}

static json_t *answer(bool about_span)
{
    return at(json_loads(output_answer((struct query){true, about_span}), 0, NULL), "report");
}

static long sum_of(json_t *list, const char *key)
{
    long sum = 0;
    size_t i;
    json_t *row;
    json_array_foreach (list, i, row)
        sum += json_integer_value(at(row, key));
    return sum;
}

static long part_of(json_t *report, const char *list, const char *name)
{
    return number_at(element_with(report, list, "name", name), "ns");
}

static long gains_of(json_t *report, const char *rule)
{
    long sum = 0;
    size_t i;
    json_t *finding;
    json_array_foreach (at(report, "findings"), i, finding)
        if (strcmp(string_at(finding, "rule"), rule) == 0)
            sum += json_integer_value(at(finding, "gain_ns"));
    return sum;
}

#define RULES LIST("gpu-starved", "stream-sync", "hidden-sync", "sub-warp-block")

static void assert_near(long a, long b, double slack_ns, const char *what, int seed)
{
    cr_assert_float_eq((double)a, (double)b, slack_ns, "%s of run %d: %ld and %ld", what, seed, a,
                       b);
}

/* To within this share of the wall time. */
static void assert_alike(json_t *a, json_t *b, double share, const char *const *names, int seed)
{
    double slack_ns = share * (double)number_at(a, "time.wall_ns") + 0.5;
    for (const char *const *key = LIST("time.wall_ns", "time.busy_ns"); *key; key++)
        assert_near(number_at(a, *key), number_at(b, *key), slack_ns, *key, seed);
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        const char *name = idle_cause_name(cause)->name;
        assert_near(part_of(a, "time.idle", name), part_of(b, "time.idle", name), slack_ns, name,
                    seed);
    }
    for (; *names; names++)
        assert_near(gains_of(a, *names), gains_of(b, *names), slack_ns, *names, seed);
}

static void assert_adds_up(json_t *time)
{
    assert_number(time, "busy_ns", sum_of(at(time, "busy"), "ns"));
    assert_number(time, "idle_ns", sum_of(at(time, "idle"), "ns"));
    assert_number(time, "wall_ns", number_at(time, "busy_ns") + number_at(time, "idle_ns"));
}

Test(properties, the_parts_add_up_to_the_time_on_the_clock)
{
    for (int seed = 0; seed < RUNS; seed++) {
        struct program program = generated((uint64_t)seed, 1 + seed % 2);
        json_t *report = report_of(program);
        assert_adds_up(at(report, "time"));
        size_t i;
        json_t *gpu;
        json_array_foreach (at(report, "time.gpus"), i, gpu) {
            assert_adds_up(gpu);
            assert_number(gpu, "busy_ns", sum_of(at(gpu, "bins"), "busy_ns"));
            assert_number(gpu, "idle_ns", sum_of(at(gpu, "bins"), "idle_ns"));
        }
        /* The host's last turn comes after the last work. */
        const struct stretch *last = &program.phases[PHASES - 1];
        double after_ms = last->host_ms * (last->shape == SERVING ? 3 : 1);
        assert_near(number_at(report, "time.wall_ns") + (long)(after_ms * 1e6),
                    number_at(report, "process.elapsed_ns"), 2e6, "the wall time", seed);
    }
}

Test(properties, gains_never_exceed_the_time_that_they_come_from)
{
    for (int seed = 0; seed < RUNS; seed++) {
        json_t *report = report_of(generated((uint64_t)seed, 1 + seed % 2));
        long rounding_ns = 1000;
        cr_assert_leq(gains_of(report, "gpu-starved"),
                      part_of(report, "time.idle", "host-code") + rounding_ns);
        cr_assert_leq(gains_of(report, "stream-sync") + gains_of(report, "hidden-sync"),
                      part_of(report, "time.idle", "waits") + rounding_ns);
        cr_assert_leq(gains_of(report, "sub-warp-block"), number_at(report, "time.busy_ns"));
        cr_assert_gt(sum_of(at(report, "findings"), "gain_ns"), 0);
    }
}

Test(properties, each_phase_gets_what_it_lost)
{
    for (int seed = 0; seed < RUNS; seed++) {
        struct program program = generated((uint64_t)seed, 1);
        double lost_ms[SHAPES] = {0};
        for (const struct stretch *one = program.phases; one < program.phases + PHASES; one++) {
            bool waits = one->shape == WAITING || one->shape == READING_BACK;
            double waited_ms = !waits                          ? 0
                               : one->kernel_ms < one->host_ms ? one->kernel_ms
                                                               : one->host_ms;
            lost_ms[one->shape] += waited_ms * one->steps;
            lost_ms[STARVED] += one->shape == SERVING ? 0 : (one->host_ms - waited_ms) * one->steps;
        }
        json_t *report = report_of(program);
        for (int shape = STARVED; shape <= READING_BACK; shape++)
            assert_near(gains_of(report, RULES[shape]), (long)(lost_ms[shape] * 1e6),
                        0.01 * (double)number_at(report, "time.wall_ns"), RULES[shape], seed);
    }
}

Test(properties, the_names_of_kernels_and_the_order_of_gpus_change_nothing)
{
    for (int seed = 0; seed < RUNS; seed++) {
        struct program program = generated((uint64_t)seed, 2);
        json_t *report = report_of(program);
        program.prefix = 'z';
        assert_alike(report, report_of(program), 0, RULES, seed);
        program.turn_of_gpus = 1;
        assert_alike(report, report_of(program), 0, RULES, seed);
    }
}

/* The polls fall at other moments, and a step at each end of a phase goes elsewhere. */
Test(properties, the_order_of_phases_changes_next_to_nothing)
{
    for (int seed = 0; seed < RUNS; seed++) {
        struct program program = generated((uint64_t)seed, 1);
        struct program reversed = program;
        for (int i = 0; i < PHASES; i++)
            reversed.phases[i] = program.phases[PHASES - 1 - i];
        assert_alike(report_of(program), report_of(reversed), 0.01, RULES, seed);
    }
}

Test(properties, a_span_over_the_whole_run_equals_the_run)
{
    for (int seed = 0; seed < RUNS; seed++) {
        struct program program = generated((uint64_t)seed, 1 + seed % 2);
        live_start(NULL);
        begin_span();
        for (int i = 0; i < PHASES; i++)
            run_phase(&program, i);
        json_t *of_span = answer(true);
        assert_alike(answer(false), of_span, 1e-9, RULES, seed);
        cr_assert(json_equal(at(of_span, "time.step_ns"), at(answer(false), "time.step_ns")) ||
                  (!at(of_span, "time.step_ns") && !at(answer(false), "time.step_ns")));
    }
}

static json_t *span_after(struct program program, int earlier_spans)
{
    live_start(NULL);
    for (int i = earlier_spans; i >= 0; i--) {
        begin_span();
        run_phase(&program, i % PHASES);
    }
    return answer(true);
}

static const char *severity_in(json_t *report, const char *rule)
{
    json_t *finding = element_with(report, "findings", "rule", rule);
    return finding && strcmp(string_at(finding, "severity"), "note") != 0 ? "warning" : "less";
}

/* The earlier spans have other lines, and then the same ones too. */
Test(properties, earlier_spans_change_next_to_nothing)
{
    for (int seed = 0; seed < RUNS; seed++) {
        struct program program = generated((uint64_t)seed, 1);
        json_t *alone = span_after(program, 0);
        for (int earlier = 2; earlier <= PHASES; earlier += 2) {
            json_t *later = span_after(program, earlier);
            assert_alike(alone, later, 0.02, RULES, seed);
            assert_number(later, "launches", number_at(alone, "launches"));
            for (const char *const *rule = RULES; *rule; rule++)
                cr_assert_str_eq(severity_in(later, *rule), severity_in(alone, *rule),
                                 "%s of run %d", *rule, seed);
        }
    }
}

Test(properties, the_log_and_the_command_agree)
{
    for (int seed = 0; seed < RUNS; seed++) {
        json_t *report = report_of(generated((uint64_t)seed, 1 + seed % 2));
        char *summary = strdup(strstr(live_log(), "warplint: the GPU"));
        *strchr(strstr(summary, "  idle: "), '\n') = '\0';
        struct text text = {0};
        text_addf(&text, "%s/report.json", new_folder());
        cr_assert_eq(json_dump_file(report, text.data, 0), 0);
        struct text command = {0};
        text_addf(&command, "COLUMNS=300 warplint report --full %s", text.data);
        const char *printed = script(command.data).out;
        for (const char *line = strtok(summary, "\n"); line; line = strtok(NULL, "\n"))
            assert_has(printed, line);
        text_add(&command, " --format json");
        json_t *merged = script_json(command.data);
        text_free(&command);
        text_free(&text);
        assert_alike(report, merged, 0, RULES, seed);
        for (const char *const *rule = RULES; *rule; rule++)
            cr_assert_str_eq(severity_in(merged, *rule), severity_in(report, *rule));
        free(summary);
    }
}
