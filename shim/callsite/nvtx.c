#include "shim/callsite/nvtx.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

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

/* Odd `changes` mean that a thread is writing the name. Another then leaves it to that one. */
static struct {
    atomic_uint changes;
    _Atomic uint64_t words[RANGE_NAME_BYTES / sizeof(uint64_t)];
} latest;

static void publish_range(void)
{
    unsigned changes = latest.changes & ~1U;
    uint64_t words[COUNT_OF(latest.words)] = {0};
    const char *name = nvtx_current_range();
    if (name)
        memcpy(words, name, strlen(name));
    if (!atomic_compare_exchange_strong(&latest.changes, &changes, changes + 1))
        return;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        atomic_store_explicit(&latest.words[i], words[i], memory_order_release);
    latest.changes = changes + 2;
}

bool nvtx_latest_range(char name[RANGE_NAME_BYTES])
{
    unsigned changes = latest.changes;
    uint64_t words[COUNT_OF(latest.words)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = latest.words[i];
    memcpy(name, words, sizeof(words));
    return name[0] && changes % 2 == 0 && changes == latest.changes;
}

static int push(const char *name)
{
    KEEP_ERRNO;
    struct ranges *ranges = pthread_getspecific(key);
    if (!ranges && (ranges = calloc(1, sizeof(*ranges))) && pthread_setspecific(key, ranges) != 0) {
        free(ranges);
        return -1;
    }
    if (!ranges)
        return -1;
    if (ranges->depth < COUNT_OF(ranges->names)) {
        struct text text = TEXT_IN(ranges->names[ranges->depth]);
        text_add(&text, name ? name : "");
    }
    ranges->depth++;
    publish_range();
    return (int)shorter(ranges->depth - 1, INT_MAX);
}

static int pop(void)
{
    struct ranges *ranges = pthread_getspecific(key);
    if (!ranges || !ranges->depth)
        return -1;
    ranges->depth--;
    publish_range();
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
    has_key = pthread_key_create(&key, free) == 0;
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

/* The thread that was writing the name may not be in the child. */
void nvtx_after_fork(void)
{
    latest.changes = 0;
    publish_range();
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
