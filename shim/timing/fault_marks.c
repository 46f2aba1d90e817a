#include "shim/timing/fault_marks.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "shim/callsite/sites.h"
#include "shim/os/locks.h"
#include "shim/timing/arguments.h"
#include "shim/track/contexts.h"

enum {
    MARKED_STREAMS = 64,
    /* Whole pages are registered, and none is larger. */
    PAGE_BYTES = 64 << 10,
};

struct marked_launch {
    struct trail_step step;
    const struct site *site;
    struct arguments arguments;
};

static struct marks {
    struct marked_stream {
        struct stream_ref ref; /* its stream is 0 in a free one */
        uint32_t issued;
        uint32_t unmarked; /* its oldest unfinished launch that no mark follows; or 0 */
        struct marked_launch *launches; /* a ring of LONGEST_TRAIL */
    } streams[MARKED_STREAMS];
    /* The memory is ours and not the driver's, so that it outlives its context. */
    struct page {
        volatile uint32_t *numbers; /* one for each of the streams above */
        CUdeviceptr address;        /* 0 until it is registered */
        bool was_tried;
    } pages[MAX_CONTEXTS];
} marks;

struct stuck_launches {
    struct stuck_launch {
        struct stream_ref ref;
        uint32_t done;
        bool is_known, is_idle;
        struct marked_launch launch;
    } list[MARKED_STREAMS];
};

void fault_marks_start(const struct start *start)
{
    hot.marks_faults = start->settings.trace_faults;
}

/* The driver is called with no lock held, so other threads' first launches may go unmarked. */
static CUdeviceptr page_address(unsigned context)
{
    struct page *page = &marks.pages[context];
    lock_take(LOCK_FAULT_MARKS);
    bool is_first = !page->was_tried;
    CUdeviceptr address = page->address;
    void *memory = (void *)page->numbers;
    page->was_tried = true;
    lock_release(LOCK_FAULT_MARKS);
    if (!is_first)
        return address;
    memory =
        memory ? memory
               : mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 0;
    address = driver_register(memory, PAGE_BYTES);
    lock_take(LOCK_FAULT_MARKS);
    *page = (struct page){memory, address, true};
    lock_release(LOCK_FAULT_MARKS);
    return address;
}

static uint32_t done_of(const struct marked_stream *stream)
{
    return marks.pages[stream->ref.context].numbers[stream - marks.streams];
}

static bool is_idle(const struct marked_stream *stream)
{
    return !stream->ref.stream || done_of(stream) == stream->issued;
}

/* Takes the place of an idle one if need be. NULL if all are busy. */
static struct marked_stream *marked(struct stream_ref ref)
{
    struct marked_stream *spare = NULL;
    for (struct marked_stream *one = marks.streams; one < marks.streams + MARKED_STREAMS; one++) {
        if (one->ref.stream == ref.stream && one->ref.context == ref.context)
            return one;
        if (!one->ref.stream ? !spare || spare->ref.stream : !spare && is_idle(one))
            spare = one;
    }
    if (!spare ||
        (!spare->launches && !(spare->launches = calloc(LONGEST_TRAIL, sizeof(*spare->launches)))))
        return NULL;
    *spare = (struct marked_stream){ref, .launches = spare->launches};
    marks.pages[ref.context].numbers[spare - marks.streams] = 0;
    return spare;
}

static void mark(const struct call *call, CUstream handle, const struct marked_launch *launch)
{
    struct stream_ref ref = resolve_stream(local.thread, call, handle);
    bool is_current = ref.context != NO_CONTEXT && ref.context == current_context(local.thread);
    CUdeviceptr page = is_current ? page_address(ref.context) : 0;
    if (!page)
        return;
    lock_take(LOCK_FAULT_MARKS);
    struct marked_stream *stream = marked(ref);
    uint32_t number = stream ? ++stream->issued : 0;
    if (stream)
        stream->launches[number % LONGEST_TRAIL] = *launch;
    lock_release(LOCK_FAULT_MARKS);
    if (!stream || ASK(cuStreamWriteValue32_v2, explicit_stream(call, handle),
                       page + (size_t)(stream - marks.streams) * sizeof(uint32_t), number, 0))
        return;
    lock_take(LOCK_FAULT_MARKS);
    stream->unmarked = stream->unmarked > done_of(stream) ? stream->unmarked : number;
    lock_release(LOCK_FAULT_MARKS);
}

void fault_mark_launch(const struct call *call, const struct launch *launch,
                       const struct configuration *configuration)
{
    struct marked_launch marked = {{configuration, configuration ? grid_pack(launch->grid) : 0},
                                   site_of(call, &local.thread->stacks)};
    arguments_read(&marked.arguments, launch);
    mark(call, launch->stream, &marked);
}

void fault_mark_graph(const struct call *call, CUstream stream, uint64_t graph)
{
    mark(call, stream, &(struct marked_launch){{NULL, graph}});
}

struct stuck_launches *fault_marks_read(void)
{
    struct stuck_launches *found = hot.marks_faults ? calloc(1, sizeof(*found)) : NULL;
    if (!found)
        return NULL;
    lock_take(LOCK_FAULT_MARKS);
    for (size_t i = 0; i < MARKED_STREAMS; i++) {
        const struct marked_stream *stream = &marks.streams[i];
        if (!stream->ref.stream)
            continue;
        uint32_t done = done_of(stream);
        /* A mark that was refused only because the fault had come already does no harm. */
        bool is_known = stream->issued - done <= LONGEST_TRAIL &&
                        (stream->unmarked != done + 1 || stream->issued == done + 1);
        found->list[i] = (struct stuck_launch){stream->ref, done, is_known, done == stream->issued,
                                               stream->launches[(done + 1) % LONGEST_TRAIL]};
    }
    lock_release(LOCK_FAULT_MARKS);
    return found;
}

static const struct stuck_launch *stuck_in(const struct stuck_launches *found,
                                           struct stream_key key)
{
    for (size_t i = 0; found && i < MARKED_STREAMS; i++)
        if (found->list[i].is_known && found->list[i].ref.stream == key.handle &&
            found->list[i].ref.context == key.context)
            return &found->list[i];
    return NULL;
}

void suspects_add_marked(struct details *details, const struct run *run,
                         const struct stuck_launches *found, const struct stream *stream)
{
    const struct stuck_launch *stuck = stuck_in(found, stream->key);
    if (!stuck)
        suspects_add_stream(details, run, stream);
    if (!stuck || stuck->is_idle)
        return;
    struct suspect like = {stream->id, .site = stuck->launch.site, .was_traced = true};
    struct text words = TEXT_IN(like.arguments);
    arguments_write(&words, &stuck->launch.arguments);
    suspects_add_step(details, run, stuck->launch.step, &like);
}

uint32_t last_mark_of(const struct stuck_launches *found, struct stream_key key)
{
    return stuck_in(found, key) ? stuck_in(found, key)->done : 0;
}

/* Or a program that keeps making streams would come to touch the rings of all the places. */
void fault_marks_end_stream(uintptr_t handle)
{
    if (!hot.marks_faults)
        return;
    lock_take(LOCK_FAULT_MARKS);
    for (struct marked_stream *one = marks.streams; one < marks.streams + MARKED_STREAMS; one++)
        if (one->ref.stream == handle && is_idle(one))
            one->ref = (struct stream_ref){0};
    lock_release(LOCK_FAULT_MARKS);
}

void fault_marks_end_thread(struct thread *thread)
{
    fault_marks_end_stream(thread->own_stream);
}

void fault_marks_end_context(CUcontext handle, unsigned context)
{
    (void)handle;
    if (!hot.marks_faults || context == NO_CONTEXT)
        return;
    lock_take(LOCK_FAULT_MARKS);
    marks.pages[context] = (struct page){marks.pages[context].numbers};
    for (size_t i = 0; i < MARKED_STREAMS; i++)
        if (marks.streams[i].ref.context == context)
            marks.streams[i].ref = (struct stream_ref){0};
    lock_release(LOCK_FAULT_MARKS);
}

void fault_marks_after_fork(void)
{
    if (hot.marks_faults)
        marks = (struct marks){0};
    hot.marks_faults = 0;
}
