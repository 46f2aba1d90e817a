#include "shim/track/stream_use.h"

#include "analysis/base/hash.h"
#include "shim/os/clock.h"

#define SETTLING_NS (10 * MILLISECOND)

enum {
    BUCKETS = 512,
    BUCKET_SIZE = 16,
    UNUSED_ADDRESS_BITS = 56,
};

struct entry {
    atomic_uintptr_t key; /* 0 in a free entry */
    _Atomic uint8_t context;
    atomic_bool blocking, was_made;
    atomic_uint first_used_in; /* the round; 0 before its first use */
};

struct context_use {
    atomic_bool is_live;
    atomic_int device;
    atomic_int live, blocking;
    atomic_int in_use; /* as the helper last said, and those first used since */
    _Atomic uint64_t first_use_at, first_use_before; /* of the newest stream, and the one before */
    atomic_uintptr_t newest;
    atomic_bool was_sharing;
};

static struct stream_use {
    int connections;
    atomic_uint round; /* of the helper's counting, from 1 */
    _Atomic uint64_t green_devices;
    struct context_use contexts[MAX_CONTEXTS + 1];
    /* A stream that finds its bucket full, beside thousands of others, is left to the helper. */
    struct entry entries[BUCKETS][BUCKET_SIZE];
} use;

void stream_use_start(const struct start *start)
{
    use.connections = start->setup.connections;
    use.round = 1;
}

void stream_use_after_fork(void)
{
    memset(&use, 0, sizeof(use));
}

/* A thread has a per-thread stream in each context, all with one handle. */
static uintptr_t key_of(struct stream_ref ref)
{
    return is_per_thread_stream(ref.stream)
               ? ref.stream | (uintptr_t)ref.context << UNUSED_ADDRESS_BITS
               : ref.stream;
}

static struct entry *bucket_of(uintptr_t key)
{
    return use.entries[hash_place(key, BUCKETS)];
}

static struct entry *find(uintptr_t key)
{
    struct entry *bucket = bucket_of(key);
    for (struct entry *entry = bucket; entry < bucket + BUCKET_SIZE; entry++)
        if (entry->key == key)
            return entry;
    return NULL;
}

static struct entry *claim(uintptr_t key)
{
    struct entry *bucket = bucket_of(key);
    for (struct entry *entry = bucket; entry < bucket + BUCKET_SIZE; entry++)
        if (!entry->key && atomic_compare_exchange_strong(&entry->key, &(uintptr_t){0}, key))
            return entry;
    return NULL;
}

static void count(const struct entry *entry, int change)
{
    use.contexts[entry->context].live += change;
    use.contexts[entry->context].blocking += entry->blocking ? change : 0;
}

static struct entry *add(struct stream_ref ref, bool blocking)
{
    struct entry *entry = ref.context == NO_CONTEXT ? NULL : claim(key_of(ref));
    if (!entry)
        return NULL;
    entry->context = (uint8_t)ref.context;
    entry->blocking = blocking;
    count(entry, 1);
    /* First uses matter from here on, and a stream in a thread's cache would hide its own. */
    if (streams_are_many(ref.context))
        hot.context_epoch++;
    TELL_PARTS(count_stream, ref.context, 1);
    return entry;
}

static void release(struct entry *entry)
{
    entry->context = NO_CONTEXT;
    entry->first_used_in = 0;
    entry->was_made = false;
    entry->key = 0;
}

/* A use from before the helper's last count is the helper's to take back. */
static void take_back_use(const struct entry *entry)
{
    struct context_use *context = &use.contexts[entry->context];
    context->in_use -= entry->first_used_in == use.round;
    if (entry->first_used_in && context->newest == entry->key)
        context->first_use_at = context->first_use_before;
}

static void forget(uintptr_t key)
{
    struct entry *entry = key ? find(key) : NULL;
    if (!entry)
        return;
    unsigned context = entry->context;
    count(entry, -1);
    take_back_use(entry);
    release(entry);
    TELL_PARTS(count_stream, context, -1);
}

void note_stream_made(struct stream_ref ref, bool blocking)
{
    /* If the handle is still listed, its last owner was destroyed out of sight. */
    forget(ref.stream);
    struct entry *entry = add(ref, blocking);
    if (entry)
        entry->was_made = true;
}

void note_stream_use(struct stream_ref ref)
{
    struct entry *entry = find(key_of(ref));
    entry = entry ? entry : add(ref, is_per_thread_stream(ref.stream));
    if (!entry || entry->first_used_in || atomic_exchange(&entry->first_used_in, use.round))
        return;
    struct context_use *context = &use.contexts[ref.context];
    context->first_use_before = atomic_exchange(&context->first_use_at, clock_ns());
    context->newest = key_of(ref);
    context->in_use++;
}

void note_stream_end(uintptr_t stream)
{
    if (!is_per_thread_stream(stream)) {
        forget(stream);
        return;
    }
    for (unsigned context = 0; context < MAX_CONTEXTS; context++)
        if (use.contexts[context].live)
            forget(key_of((struct stream_ref){stream, context}));
}

static const struct entry *find_live(struct stream_ref ref)
{
    const struct entry *entry = find(ref.stream);
    bool is_live =
        entry && entry->was_made && entry->context == ref.context && entry->key == ref.stream;
    return is_live ? entry : NULL;
}

bool stream_is_live(struct stream_ref ref)
{
    return find_live(ref);
}

bool stream_was_used(struct stream_ref ref)
{
    const struct entry *entry = find_live(ref);
    return entry && entry->first_used_in;
}

struct stream_count streams_of(unsigned context)
{
    return (struct stream_count){use.contexts[context].live, use.contexts[context].blocking};
}

void stream_use_start_context(unsigned context, int device)
{
    struct context_use *started = &use.contexts[context];
    started->device = device;
    started->in_use = 0;
    started->first_use_at = 0;
    started->was_sharing = false;
    started->is_live = true;
}

void stream_use_end_context(CUcontext handle, unsigned context)
{
    (void)handle;
    if (context == NO_CONTEXT)
        return;
    struct context_use *ended = &use.contexts[context];
    ended->is_live = false;
    for (size_t bucket = 0; bucket < BUCKETS && ended->live > 0; bucket++)
        for (struct entry *entry = use.entries[bucket]; entry < use.entries[bucket] + BUCKET_SIZE;
             entry++)
            if (entry->key && entry->context == context)
                forget(entry->key);
}

void note_green_context(int device)
{
    use.green_devices |= UINT64_C(1) << (unsigned)device % 64;
}

bool has_had_green_context(int device)
{
    return use.green_devices >> (unsigned)device % 64 & 1;
}

/* The streams that draw on one context's connections. */
struct crowd {
    int contexts, live, in_use;
    uint64_t first_use_at;
};

static void add_to_crowd(struct crowd *crowd, const struct context_use *context)
{
    uint64_t first_use_at = context->first_use_at;
    crowd->contexts++;
    crowd->live += context->live;
    crowd->in_use += context->in_use;
    crowd->first_use_at = first_use_at > crowd->first_use_at ? first_use_at : crowd->first_use_at;
}

static struct crowd crowd_of(unsigned context)
{
    const struct context_use *own = &use.contexts[context];
    struct crowd crowd = {0};
    add_to_crowd(&crowd, own);
    if (!has_had_green_context(own->device))
        return crowd;
    for (const struct context_use *other = use.contexts; other < use.contexts + MAX_CONTEXTS;
         other++)
        if (other != own && other->is_live && other->device == own->device)
            add_to_crowd(&crowd, other);
    return crowd;
}

/* Each further context brings a default stream of its own. */
bool streams_are_many(unsigned context)
{
    struct crowd crowd = crowd_of(context);
    return crowd.live + crowd.contexts - 1 >= use.connections;
}

bool few_streams_are_in_use(unsigned context)
{
    struct crowd crowd = crowd_of(context);
    return crowd.in_use < use.connections && clock_ns() - crowd.first_use_at >= SETTLING_NS;
}

void set_streams_in_use(const unsigned counts[MAX_CONTEXTS])
{
    use.round++;
    for (unsigned context = 0; context < MAX_CONTEXTS; context++)
        if (use.contexts[context].is_live)
            use.contexts[context].in_use = (int)counts[context];
}

static bool shares_with_others(unsigned context)
{
    int own = use.contexts[context].in_use;
    int all = crowd_of(context).in_use;
    return own > 0 && all > own && all > use.connections;
}

unsigned count_newly_sharing_contexts(void)
{
    unsigned found = 0;
    for (unsigned context = 0; context < MAX_CONTEXTS; context++)
        found += use.contexts[context].is_live && shares_with_others(context) &&
                 !atomic_exchange(&use.contexts[context].was_sharing, true);
    return found;
}
