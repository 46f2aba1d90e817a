#include "analysis/run/stacks/evidence.h"

#include <inttypes.h>

#define NAMED_SHARE 0.1

typedef bool frame_filter(const struct stack *frame);

/* Recursion would count its time once for each level. */
static bool is_outermost_call(const struct stack *frame)
{
    const struct stack *caller = frame->key.caller;
    while (caller && caller->key.function != frame->key.function)
        caller = caller->key.caller;
    return !caller;
}

static const struct function *innermost_with_most(const struct stack_times *times,
                                                  frame_filter *is_wanted)
{
    struct sum {
        uint64_t ns;
        double depths; /* weighted by time */
    };
    size_t limit = 1;
    FOR_EACH_STACK(row, times)
    limit = longer(limit, row->stack->key.function->number + 1U);
    struct sum *sums = calloc(limit, sizeof(*sums));
    if (!sums)
        return NULL;
    FOR_EACH_STACK(row, times)
    {
        struct sum *sum = &sums[row->stack->key.function->number];
        uint64_t ns = is_wanted(row->stack) && is_outermost_call(row->stack) ? row->total_ns : 0;
        *sum = (struct sum){sum->ns + ns, sum->depths + (double)ns * row->stack->depth};
    }
    const struct function *innermost = NULL;
    double deepest = 0;
    FOR_EACH_STACK(row, times)
    {
        const struct sum *sum = &sums[row->stack->key.function->number];
        if (sum->ns * 2 <= times->ns || sum->depths / (double)sum->ns <= deepest)
            continue;
        innermost = row->stack->key.function;
        deepest = sum->depths / (double)sum->ns;
    }
    free(sums);
    return innermost;
}

/* The lines that are met first get a row, and later ones share the lightest. */
struct line_sums {
    struct line_sum {
        struct stack *line;
        uint64_t ns;
    } rows[64];
};

static void add_to_line(struct line_sums *sums, struct stack *line, uint64_t ns)
{
    struct line_sum *lightest = sums->rows;
    for (struct line_sum *row = sums->rows; row < sums->rows + COUNT_OF(sums->rows); row++) {
        if (is_on_line(row->line, line)) {
            row->ns += ns;
            return;
        }
        lightest = row->ns < lightest->ns ? row : lightest;
    }
    *lightest = (struct line_sum){ns > lightest->ns ? line : lightest->line, lightest->ns + ns};
}

static struct line_sum take_heaviest(struct line_sums *sums)
{
    struct line_sum *heaviest = sums->rows;
    for (struct line_sum *row = sums->rows; row < sums->rows + COUNT_OF(sums->rows); row++)
        heaviest = row->ns > heaviest->ns ? row : heaviest;
    struct line_sum taken = *heaviest;
    *heaviest = (struct line_sum){0};
    return taken;
}

static struct stack *place_among(const struct stack_times *times, frame_filter *is_wanted)
{
    const struct function *function = innermost_with_most(times, is_wanted);
    if (!function)
        return NULL;
    struct line_sums sums = {0};
    FOR_EACH_STACK(row, times)
    if (row->stack->key.function == function && is_wanted(row->stack))
        add_to_line(&sums, row->stack, row->total_ns);
    return take_heaviest(&sums).line;
}

static bool is_users(const struct stack *frame)
{
    return frame->users == frame && frame->key.function->is.kind == FRAME_PYTHON;
}

static bool is_users_outside_cause(const struct stack *frame)
{
    return is_users(frame) && !frame->began;
}

static bool is_public(const struct stack *frame)
{
    const struct function_key *is = &frame->key.function->is;
    const char *dot = strrchr(is->name, '.');
    const char *name = dot ? dot + 1 : is->name;
    bool only_waits = frame->activity == AWAITING_WORKERS || frame->activity == STARTING_WORKERS;
    return is->kind == FRAME_PYTHON && !is->is_users && !only_waits &&
           (frame->key.function->known->activity || (*name != '_' && !strchr(is->name, '<')));
}

static void find_lines(struct evidence *evidence, const struct stack_times *times)
{
    struct line_sums sums = {0};
    FOR_EACH_STACK(row, times)
    if (row->self_ns && row->stack->users && is_users(row->stack->users))
        add_to_line(&sums, row->stack->users, row->self_ns);
    for (size_t i = 0; i < NAMED_LINES; i++) {
        struct line_sum sum = take_heaviest(&sums);
        evidence->lines[i] = (struct line_share){sum.line, share_of(sum.ns, times->ns)};
        evidence->users = evidence->users ? evidence->users : sum.line;
    }
}

static struct stack *heaviest_callee(const struct stack_times *times, const struct stack *caller)
{
    const struct stack_time *heaviest = NULL;
    FOR_EACH_STACK(row, times)
    if (row->stack->key.caller == caller && (!heaviest || row->total_ns > heaviest->total_ns))
        heaviest = row;
    return heaviest ? heaviest->stack : NULL;
}

/* One line of native code is many addresses, so it is the calls that lead to the most time. */
static struct stack *native_place(const struct stack_times *times)
{
    struct stack *stack = NULL;
    for (struct stack *callee; (callee = heaviest_callee(times, stack));)
        stack = callee;
    return stack ? stack->users : NULL;
}

/* The outermost frame of the user's in the last thread of the stack, if there are several threads.
 */
static const struct stack *other_thread_of(const struct stack *frame)
{
    const struct stack *outermost = NULL;
    for (; frame && frame->key.function->is.kind != FRAME_MARK; frame = frame->key.caller)
        outermost = is_users(frame) ? frame : outermost;
    return frame ? outermost : NULL;
}

static size_t largest_of(const uint64_t *values, size_t count)
{
    size_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = values[i] > values[largest] ? i : largest;
    return largest;
}

static void find_activity(struct evidence *evidence, const struct stack_times *times)
{
    uint64_t causes[HOST_CAUSE_COUNT] = {0};
    uint64_t activities[ACTIVITY_COUNT] = {0};
    uint64_t trainers[TRAINERS] = {0};
    FOR_EACH_STACK(row, times)
    causes[cause_of_stack(row->stack)] += row->self_ns;
    size_t cause = largest_of(causes, HOST_CAUSE_COUNT);
    FOR_EACH_STACK(row, times)
    {
        activities[row->stack->activity] += cause_of_stack(row->stack) == cause ? row->self_ns : 0;
        trainers[row->stack->trainer] += row->self_ns;
    }
    evidence->activity = (enum activity)largest_of(activities, ACTIVITY_COUNT);
    evidence->trainer = (enum trainer)largest_of(trainers, TRAINERS);
}

struct evidence evidence_in(const struct stack_times *times)
{
    struct evidence evidence = {.users = place_among(times, is_users),
                                .caller = place_among(times, is_users_outside_cause),
                                .library = place_among(times, is_public)};
    find_activity(&evidence, times);
    evidence.is_spread = !evidence.users;
    find_lines(&evidence, times);
    if (evidence.library && evidence.users && !is_on_line(evidence.library->users, evidence.users))
        evidence.library = NULL;
    evidence.thread = other_thread_of(evidence.users);
    evidence.users = evidence.users ? evidence.users : native_place(times);
    return evidence;
}

static void add_native_frames(struct place *place, const struct stack *stack)
{
    for (; stack && place->frame_count < MAX_FRAMES; stack = stack->key.caller) {
        const struct function_key *is = &stack->key.function->is;
        if (is->kind == FRAME_NATIVE)
            place->frames[place->frame_count++] =
                (struct frame){is->file, *is->name ? is->name : NULL, stack->key.line};
    }
}

const struct site *site_of_stack(struct stack *stack)
{
    if (!stack || stack->site || !(stack->site = calloc(1, sizeof(*stack->site))))
        return stack ? stack->site : NULL;
    const struct function_key *is = &stack->key.function->is;
    struct place *place = &stack->site->place;
    if (is->kind == FRAME_PYTHON)
        *place = (struct place){.frames = {{""}},
                                .python_file = is->file,
                                .python_line = (int)stack->key.line,
                                .python_function = is->name};
    else
        add_native_frames(place, stack);
    return stack->site;
}

/* Python calls a nested function outer.<locals>.inner. */
const char *function_words(const struct function *function)
{
    static const char within[] = "<locals>.";
    const char *name = function->is.name;
    for (const char *inner; (inner = strstr(name, within)) && inner[strlen(within)] != '<';)
        name = inner + strlen(within);
    return name;
}

/* Many files are called __init__.py, so that keeps its folder. */
static const char *file_words(const char *path)
{
    const char *name = base_name(path);
    const char *folder = name > path && starts_with(name, "__init__.")
                             ? memrchr(path, '/', (size_t)(name - 1 - path))
                             : NULL;
    return folder ? folder + 1 : name;
}

void add_frame_words(struct text *out, const struct stack *stack)
{
    const struct function_key *is = &stack->key.function->is;
    if (is->kind == FRAME_PYTHON)
        text_addf(out, "%s (%s:%" PRIu64 ")", function_words(stack->key.function),
                  file_words(is->file), stack->key.line);
    else
        text_add(out, is->kind >= FRAME_MARK ? is->name : base_name(is->file));
}

void add_line_shares(struct text *out, const struct evidence *evidence)
{
    for (const struct line_share *one = evidence->lines;
         one < evidence->lines + NAMED_LINES && one->line; one++) {
        if (one > evidence->lines && one->share < NAMED_SHARE)
            return;
        text_addf(out, "%s%d%% in ", one > evidence->lines ? ", " : "",
                  rounded_percent(one->share));
        add_frame_words(out, one->line);
    }
}
