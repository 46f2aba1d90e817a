#include "shim/timing/host_stack.h"

#include <stdlib.h>
#include <unistd.h>

#include "shim/os/clock.h"
#include "shim/process/gaps.h"
#include "shim/stacks/contention.h"
#include "shim/stacks/mpi_waits.h"
#include "shim/stacks/native.h"
#include "shim/stacks/native_stacks.h"
#include "shim/stacks/python_stacks.h"
#include "shim/stacks/python_threads.h"
#include "shim/stacks/thread_state.h"
#include "shim/stacks/workers.h"
#include "shim/track/threads.h"

/* A thread that waits for the GIL asks again every 5 ms. */
#define GIL_INTERVAL (6 * MILLISECOND)
/* A thread whose clock has kept up with the time, but for this, has been running. */
#define CLOCKS_SLACK (50 * MICROSECOND)
/* A running thread has to be interrupted for its native stack, so that is done for a random few. */
#define BETWEEN_INTERRUPTS (30 * MILLISECOND)

enum {
    /* As from backward() to the autograd thread, and from there to the holder of the GIL. */
    MOST_THREADS_A_SAMPLE = 3,
    MOST_CANDIDATES = 16,
};

static struct sampling {
    struct stack_tree tree;
    struct peek peek;
    struct python_stacks python;
    struct python_threads threads;
    struct contention contention;
    struct workers workers;
    struct mpi_waits mpi;
    int leader; /* the last feeder that ran Python for itself */
    struct thread_clock {
        int thread;
        uint64_t at, cpu_ns;
    } clocks[8];
    uint64_t gil_waits, gil_wanted_until;
    uint64_t running_ns; /* for which threads could have been interrupted */
    uint64_t random;
} * sampling;

static atomic_bool is_on;

void host_stack_start(const struct start *start)
{
    is_on = start->setup.timing && start->settings.stacks;
    if (start->setup.timing && !is_on)
        note_gap(GAP_STACKS_OFF);
}

void host_stack_after_fork(void)
{
    sampling = NULL;
    native_stacks_after_fork();
}

bool host_stacks_are_read(void)
{
    return is_on;
}

/* A sample in the making. */
struct sample {
    struct host_question question;
    struct stack_request request; /* its `python` is NULL in a native host */
    struct stack *stack;
    bool is_lost;
    /* Of the thread that is being added. */
    const struct thread *record; /* may be NULL */
    unsigned calls;              /* that it had begun */
};

static uintptr_t python_state_of(const struct sample *sample, int thread)
{
    return sample->request.reader.python ? python_thread_with_id(&sampling->threads, thread) : 0;
}

static bool runs_python(const struct sample *sample, int thread)
{
    uintptr_t state = python_state_of(sample, thread);
    return state && python_first_frame(sample->request.reader, state);
}

static void mark(struct sample *sample, enum activity activity, const char *name)
{
    if (activity != IN_CODE || !sample->stack)
        sample->is_lost |= !tree_push_mark(&sampling->tree, &sample->stack, activity, name);
}

static uint64_t draw(uint64_t below)
{
    return random_next(&sampling->random) % below;
}

/* The first sets the kernel's sampling up, which a host that hardly keeps the GPU waiting is
 * spared. */
static bool is_time_to_interrupt(const struct sample *sample)
{
    sampling->running_ns += sample->question.slot_ns;
    return sampling->running_ns > BETWEEN_INTERRUPTS &&
           draw(BETWEEN_INTERRUPTS) < sample->question.slot_ns;
}

/* A running thread moves on while it is read. If it has got to a wait, the GPU has work again. */
static bool push_native_frames(const struct sample *sample, int thread, struct stack **stack)
{
    struct native_stack native = native_stack_on(*stack, &sampling->tree, &sampling->peek, thread);
    bool is_late = native.is_in_a_hook && sample->record && sample->record->calls != sample->calls;
    *stack = is_late ? *stack : native.stack;
    return !native.is_lost;
}

/* Under Python, the native stack is read only for this answer, and is not shown. */
static void push_running_rank(struct sample *sample, int thread, bool is_in_python)
{
    const void *key = is_in_python ? (const void *)sample->stack : sample->question.last_call;
    struct mpi_place *place = mpi_place_of(&sampling->mpi, key);
    struct stack *below = is_in_python ? NULL : sample->stack;
    struct stack *native = below;
    /* Until a place has had a stack, its waits count as the rank's own code. */
    bool is_read = (!place->stacks || is_time_to_interrupt(sample)) &&
                   push_native_frames(sample, thread, &native) && native != below;
    if (is_read)
        mpi_place_add_stack(place, is_in_collective(native));
    if (is_read && !is_in_python)
        sample->stack = native;
    else if (draw(SECOND) < scaled(SECOND, place->share))
        mark(sample, IN_COLLECTIVE, NULL);
    if (mpi_is_newly_unseen(&sampling->mpi, is_read, sample->question.slot_ns))
        note_gap(GAP_UNSEEN_MPI);
}

/* Under Python, a library's own thread has no line that the user knows. */
static void push_frames(struct sample *sample, int thread, enum host_state state, bool is_in_a_call)
{
    uintptr_t python = python_state_of(sample, thread);
    if (python)
        sample->is_lost |= !python_stack_push(&sample->request, python, &sample->stack);
    if (sample->is_lost)
        return;
    bool is_in_python =
        sample->stack && outermost_of(sample->stack)->key.function->is.kind == FRAME_PYTHON;
    if (state == HOST_RUNNABLE && !is_in_a_call &&
        mpi_is_loaded(&sampling->mpi, sample->request.reader.python, sample->request.now))
        push_running_rank(sample, thread, is_in_python);
    else if (!is_in_python && (state != HOST_RUNNABLE || is_time_to_interrupt(sample)))
        sample->is_lost = !push_native_frames(sample, thread, &sample->stack);
}

struct look {
    struct thread_state is;
    uint64_t cpu_ns;
    bool has_run_throughout; /* since it was last looked at, which saves reading any file */
};

static struct look look_at(int thread, uint64_t now)
{
    struct thread_clock *last = &sampling->clocks[(unsigned)thread % COUNT_OF(sampling->clocks)];
    struct look look = {{HOST_RUNNABLE}, cpu_ns_of(thread)};
    look.has_run_throughout =
        last->thread == thread && look.cpu_ns + CLOCKS_SLACK >= last->cpu_ns + (now - last->at);
    *last = (struct thread_clock){thread, now, look.cpu_ns};
    if (!look.has_run_throughout)
        look.is = thread_state(thread);
    return look;
}

/* NULL for a thread that has never used CUDA. */
static const struct thread *record_of(int id)
{
    const struct thread *thread = threads_first();
    while (thread && !(thread->id == id && thread->taken))
        thread = thread->next;
    return thread;
}

static struct python_gil read_gil(const struct sample *sample)
{
    uint64_t now = sample->request.now;
    struct python_gil gil = python_gil(sample->request.reader);
    if (gil.waits != sampling->gil_waits)
        sampling->gil_wanted_until = now + GIL_INTERVAL;
    sampling->gil_waits = gil.waits;
    return gil;
}

/* Where the system does not say on what a thread is blocked, someone must be asking for the GIL. */
static bool awaits_gil(const struct sample *sample, struct thread_state is, struct python_gil gil)
{
    if (is.state != HOST_AWAITS_THREAD)
        return false;
    return is.lock ? is.lock >= gil.start && is.lock < gil.end
                   : gil.holder && sample->request.now < sampling->gil_wanted_until;
}

/* Of the threads that `waiter` may have joined, one that is at work. */
static int working_thread(const struct sample *sample, int waiter, int holder)
{
    const struct python_threads *threads = &sampling->threads;
    if (holder && holder != waiter)
        return holder;
    for (size_t i = 0;
         is_at_work(sample->question.others_share) && i < shorter(threads->count, MOST_CANDIDATES);
         i++) {
        int id = threads->rows[i].id;
        enum host_state state =
            id == waiter || !runs_python(sample, id) ? HOST_UNKNOWN : thread_state(id).state;
        if (state == HOST_RUNNABLE || state == HOST_IN_FILE)
            return id;
    }
    return 0;
}

/* What holds a thread up, and the thread that it waits for, if any. */
struct hindrance {
    enum activity mark;
    int thread;
};

/* Workers are also blocked when they are ahead of a thread of this process, such as the one that
 * pins. */
static enum activity hindrance_of_loader(const struct sample *sample, int thread)
{
    enum activity workers = workers_activity(&sampling->workers, thread, sample->question.works);
    return workers == AWAITING_STORAGE && is_at_work(sample->question.others_share) ? IN_CODE
                                                                                    : workers;
}

static struct hindrance hindrance_of_blocked(const struct sample *sample, int thread,
                                             struct thread_state is, int holder)
{
    const struct stack *stack = sample->stack;
    enum activity innermost = stack ? activity_of_frame(stack) : IN_CODE;
    if (stack && stack->activity == AWAITING_WORKERS)
        return (struct hindrance){hindrance_of_loader(sample, thread)};
    if (is.state != HOST_AWAITS_THREAD)
        return (struct hindrance){is.state == HOST_IN_FILE ? FILING : ASLEEP};
    if (innermost == IN_BACKWARD)
        return (struct hindrance){AWAITING_THREAD,
                                  sample->question.feeder == thread ? 0 : sample->question.feeder};
    int awaited = innermost == JOINING ? working_thread(sample, thread, holder) : is.joined;
    if (awaited && cpu_ns_of(awaited))
        return (struct hindrance){AWAITING_THREAD, awaited};
    if (innermost == JOINING || !is_at_work(sample->question.others_share))
        return (struct hindrance){ASLEEP};
    enum activity contention = contention_of_pool(&sampling->contention, sample->request.now);
    return (struct hindrance){contention == IN_CODE ? AWAITING_POOL : contention};
}

/* If its own process has no other thread at work, it is others that take its CPU. */
static enum activity hindrance_of_running(const struct sample *sample, int thread, struct look look,
                                          bool is_outside_python)
{
    struct contention *contention = &sampling->contention;
    uint64_t now = sample->request.now;
    enum activity own = look.has_run_throughout
                            ? IN_CODE
                            : contention_of_thread(contention, thread, now, look.cpu_ns);
    if (!is_at_work(sample->question.others_share))
        return own == AWAITING_CPU ? CROWDED_OUT : own;
    return own == IN_CODE && is_outside_python ? contention_of_member(contention, now) : own;
}

/* Without a GIL, a collection stops every thread. */
static struct hindrance hindrance_of(const struct sample *sample, int thread, struct look look)
{
    struct python_reader reader = sample->request.reader;
    uintptr_t state = python_state_of(sample, thread);
    struct python_gil gil = state ? read_gil(sample) : (struct python_gil){0};
    int holder = python_id_of_thread(&sampling->threads, gil.holder);
    bool may_collect = state && (holder == thread || reader.python->layout->free_threaded);
    enum activity collection = may_collect ? python_collection(reader) : IN_CODE;
    if (collection != IN_CODE)
        return (struct hindrance){collection};
    if (holder != thread && awaits_gil(sample, look.is, gil))
        return (struct hindrance){AWAITING_GIL, holder};
    if (look.is.state != HOST_RUNNABLE)
        return hindrance_of_blocked(sample, thread, look.is, holder);
    return (struct hindrance){
        hindrance_of_running(sample, thread, look, state && holder != thread)};
}

/* Returns the thread that this one waits for, or 0. */
static int add_thread(struct sample *sample, int thread)
{
    struct look look = look_at(thread, sample->request.now);
    const struct thread *record = sample->record = record_of(thread);
    sample->calls = record ? record->calls : 0;
    const char *call = record ? record->call : NULL;
    bool is_in_mpi = record && record->is_in_mpi;
    if (look.is.state == HOST_UNKNOWN)
        return 0;
    push_frames(sample, thread, look.is.state, call || is_in_mpi);
    if (sample->is_lost || (sample->stack && ends_stack(sample->stack->activity)))
        return 0;
    if (is_in_mpi) {
        mark(sample, IN_COLLECTIVE, NULL);
        return 0;
    }
    struct hindrance hindrance =
        call ? (struct hindrance){IN_CUDA_CALL} : hindrance_of(sample, thread, look);
    mark(sample, hindrance.mark, call);
    return hindrance.thread;
}

static bool is_in_backward(const struct sample *sample, int thread)
{
    struct stack *stack = NULL;
    uintptr_t state = python_state_of(sample, thread);
    return state && python_stack_push(&sample->request, state, &stack) && stack &&
           activity_of_frame(stack) == IN_BACKWARD;
}

/* PyTorch's autograd threads, and JAX's own, feed the GPU for the thread that runs the loop. */
static int first_thread(const struct sample *sample)
{
    int feeder = sample->question.feeder;
    int *leader = &sampling->leader;
    if (feeder != *leader && runs_python(sample, feeder) && !is_in_backward(sample, *leader))
        *leader = feeder;
    if (!runs_python(sample, *leader))
        *leader = getpid();
    if (runs_python(sample, *leader))
        return *leader;
    return cpu_ns_of(feeder) ? feeder : getpid();
}

static bool start_sampling(void)
{
    if (!(sampling = calloc(1, sizeof(*sampling))))
        return false;
    sampling->leader = getpid();
    (void)PEEK(&sampling->peek, char, (uintptr_t)sampling);
    return true;
}

struct stack *host_stack_read(struct host_question question)
{
    if (!is_on || (!sampling && !start_sampling()))
        return NULL;
    struct sample sample = {
        question,
        {{python_found(), &sampling->peek}, &sampling->python, &sampling->tree, clock_ns()}};
    peek_afresh(&sampling->peek);
    if (sample.request.reader.python)
        python_threads_refresh(&sampling->threads, sample.request.reader, sample.request.now);
    int thread = first_thread(&sample);
    for (int i = 0; thread && i < MOST_THREADS_A_SAMPLE; i++)
        thread = add_thread(&sample, thread);
    is_on = !sampling->peek.is_refused;
    if (!is_on || sample.is_lost)
        note_gap(is_on ? GAP_STACKS_DROPPED : GAP_STACKS_REFUSED);
    return is_on && !sample.is_lost ? sample.stack : NULL;
}
