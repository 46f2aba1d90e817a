#include "shim/callsite/nvtx.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/time/units.h"
#include "shim/driver/call.h"
#include "shim/process/shared_catalog.h"

/* From NVTX's injection interface, version 3, whose headers not every toolkit has. */
enum {
    EXPORTS_CALLBACKS = 1,
    MODULE_CORE = 1,
    MODULE_DOMAINS = 5
};
enum {
    MESSAGE_ASCII = 1,
    MESSAGE_REGISTERED = 3
};

struct callbacks {
    size_t size;
    int (*get_table)(int module, void ****table, unsigned *last);
};

struct attributes {
    char before_message[32];
    int message_type;
    const char *message;
};

struct ranges {
    uint64_t depth; /* a program that never closes its regions makes this grow without end */
    char names[16][RANGE_NAME_BYTES];
    struct published *place; /* may be NULL */
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static atomic_bool has_key;

const char *nvtx_current_range(void)
{
    const struct ranges *ranges = has_key ? pthread_getspecific(key) : NULL;
    uint64_t depth = ranges ? shorter(ranges->depth, COUNT_OF(ranges->names)) : 0;
    while (depth > 0 && !ranges->names[depth - 1][0])
        depth--;
    return depth ? ranges->names[depth - 1] : NULL;
}

/*
 * Each thread's innermost range, where the helper can read it. Odd `changes` mean that the thread
 * is writing the name. Threads beyond these have their ranges only in their sites.
 */
static struct published {
    atomic_int thread; /* the system's id; 0 in a free one */
    atomic_uint changes;
    _Atomic uint64_t words[RANGE_NAME_BYTES / sizeof(uint64_t)];
} published[64];

static struct published *claim_place(void)
{
    int thread = (int)syscall(SYS_gettid);
    for (struct published *place = published; place < published + COUNT_OF(published); place++)
        if (atomic_compare_exchange_strong(&place->thread, &(int){0}, thread))
            return place;
    return NULL;
}

static void publish(struct published *place, const char *name)
{
    uint64_t words[COUNT_OF(place->words)] = {0};
    if (!place)
        return;
    if (name)
        memcpy(words, name, strlen(name));
    place->changes++;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        atomic_store_explicit(&place->words[i], words[i], memory_order_release);
    place->changes++;
}

static bool read_name(const struct published *place, char name[RANGE_NAME_BYTES])
{
    unsigned changes = place->changes;
    uint64_t words[COUNT_OF(place->words)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = place->words[i];
    memcpy(name, words, sizeof(words));
    return name[0] && changes % 2 == 0 && changes == place->changes;
}

/* A backward pass runs on a thread of its own, for one that is in a range and waits. */
bool nvtx_range_for(int thread, char name[RANGE_NAME_BYTES])
{
    const struct published *end = published + (has_key ? COUNT_OF(published) : 0);
    for (const struct published *place = published; place < end; place++)
        if (place->thread == thread)
            return read_name(place, name);
    for (const struct published *place = published; place < end; place++)
        if (place->thread && read_name(place, name))
            return true;
    return false;
}

static struct ranges *own_ranges(void)
{
    struct ranges *ranges = pthread_getspecific(key);
    if (ranges || !(ranges = calloc(1, sizeof(*ranges))))
        return ranges;
    if (pthread_setspecific(key, ranges) != 0) {
        free(ranges);
        return NULL;
    }
    ranges->place = claim_place();
    return ranges;
}

static void end_thread(void *data)
{
    struct ranges *ranges = data;
    publish(ranges->place, NULL);
    if (ranges->place)
        ranges->place->thread = 0;
    free(ranges);
}

static int push(const char *name)
{
    KEEP_ERRNO;
    struct ranges *ranges = own_ranges();
    if (!ranges)
        return -1;
    if (ranges->depth < COUNT_OF(ranges->names)) {
        struct text text = TEXT_IN(ranges->names[ranges->depth]);
        text_add(&text, name ? name : "");
    }
    ranges->depth++;
    publish(ranges->place, nvtx_current_range());
    return (int)shorter(ranges->depth - 1, INT_MAX);
}

static int pop(void)
{
    struct ranges *ranges = pthread_getspecific(key);
    if (!ranges || !ranges->depth)
        return -1;
    ranges->depth--;
    publish(ranges->place, nvtx_current_range());
    return (int)shorter(ranges->depth, INT_MAX);
}

static int push_unnamed(void)
{
    return push(NULL);
}

static int push_attributes(const struct attributes *attributes)
{
    bool named = attributes && (attributes->message_type == MESSAGE_ASCII ||
                                attributes->message_type == MESSAGE_REGISTERED);
    return push(named ? attributes->message : NULL);
}

static int push_in_domain(const void *domain, const struct attributes *attributes)
{
    (void)domain;
    return push_attributes(attributes);
}

static const char *register_string(const void *domain, const char *string)
{
    (void)domain;
    KEEP_ERRNO;
    return string ? shared_catalog_string(string) : NULL;
}

static void make_key(void)
{
    has_key = pthread_key_create(&key, end_thread) == 0;
}

void nvtx_push(const char *name)
{
    pthread_once(&once, make_key);
    if (has_key)
        push(name);
}

void nvtx_pop(void)
{
    if (has_key)
        pop();
}

/* Only this thread is in the child, and it has a new id. */
void nvtx_after_fork(void)
{
    struct ranges *ranges = has_key ? pthread_getspecific(key) : NULL;
    memset(published, 0, sizeof(published));
    if (ranges)
        publish(ranges->place = claim_place(), nvtx_current_range());
}

EXPORTED int InitializeInjectionNvtx2(const struct callbacks *(*get_exports)(unsigned))
{
    static const struct {
        int module;
        unsigned id;
        void *function;
    } handlers[] = {
        {MODULE_CORE, 8, push_attributes},     {MODULE_CORE, 9, push},
        {MODULE_CORE, 10, push_unnamed},       {MODULE_CORE, 11, pop},
        {MODULE_DOMAINS, 4, push_in_domain},   {MODULE_DOMAINS, 5, pop},
        {MODULE_DOMAINS, 10, register_string},
    };
    pthread_once(&once, make_key);
    const struct callbacks *callbacks = has_key ? get_exports(EXPORTS_CALLBACKS) : NULL;
    for (size_t i = 0; callbacks && i < COUNT_OF(handlers); i++) {
        void ***table;
        unsigned last;
        if (callbacks->get_table(handlers[i].module, &table, &last) && handlers[i].id <= last &&
            table[handlers[i].id])
            *table[handlers[i].id] = handlers[i].function;
    }
    return callbacks != NULL;
}
