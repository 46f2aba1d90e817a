#include "analysis/run/loops/resources.h"

#include <stdlib.h>

enum {
    /* Sizes that vary at random rise so many times in a row in one case of 720. */
    SELDOM_BY_CHANCE = 5
};

struct live_resource {
    UT_hash_handle hh;
    struct resource_key {
        uintptr_t handle, freed_as;
    } key;
    struct holder *holder;
    uint64_t amount;
    unsigned context;
    unsigned references; /* memory from cuMemCreate lives while any handle or mapping does */
};

struct mapping {
    UT_hash_handle hh;
    uintptr_t key, handle; /* the key is its address */
    uint64_t bytes;
};

static struct stock *stock_of(struct resources *resources, enum resource resource, int ordinal)
{
    ordinal = resource_kind(resource)->home == ON_THE_GPU ? ordinal : -1;
    struct stock *stock = resources->stocks;
    while (stock && (stock->resource != resource || stock->ordinal != ordinal))
        stock = stock->next;
    if (stock || !(stock = malloc(sizeof(*stock))))
        return stock;
    *stock = (struct stock){resources->stocks, resource, ordinal};
    return resources->stocks = stock;
}

static struct holder *holder_of(struct resources *resources, struct holder_key key)
{
    struct holder *holder;
    HASH_FIND_KEY(resources->holders, &key, holder);
    if (!holder && HASH_COUNT(resources->holders) >= MAX_HOLDERS) {
        key.site = NULL;
        HASH_FIND_KEY(resources->holders, &key, holder);
    }
    if (holder || !key.stock || !(holder = calloc(1, sizeof(*holder))))
        return holder;
    holder->key = key;
    HASH_ADD_KEY(resources->holders, holder);
    if (!HASH_HOLDS(holder)) {
        free(holder);
        return NULL;
    }
    holder->next = key.stock->holders;
    return key.stock->holders = holder;
}

static void lower(struct stock *stock, uint64_t amount)
{
    stock->amount -= amount;
    stock->count--;
    growth_lower(&stock->growth, stock->amount);
}

static void unlist(struct resources *resources, struct live_resource *one)
{
    HASH_DEL(resources->table, one); // NOLINT(clang-analyzer-*): the table holds it
    free(one);
}

static void release(struct resources *resources, struct live_resource *one)
{
    one->holder->amount -= shorter(one->amount, one->holder->amount);
    lower(one->holder->key.stock, one->amount);
    unlist(resources, one);
}

/* The oldest is the least likely to be given back. It stays counted, but loses its handle. */
static void make_room(struct resources *resources)
{
    struct live_resource *oldest = resources->table;
    if (HASH_COUNT(resources->table) < MAX_RESOURCES)
        return;
    struct stock *stock = oldest->holder->key.stock;
    stock->forgotten_amount += oldest->amount;
    stock->forgotten_count++;
    unlist(resources, oldest);
}

static void release_forgotten(struct stock *stock)
{
    if (!stock || !stock->forgotten_count)
        return;
    uint64_t amount = stock->forgotten_amount / stock->forgotten_count--;
    stock->forgotten_amount -= amount;
    lower(stock, amount);
}

static bool enlist(struct resources *resources, struct live_resource made)
{
    make_room(resources);
    struct live_resource *one = malloc(sizeof(*one));
    if (!one)
        return false;
    *one = made;
    HASH_ADD_KEY(resources->table, one);
    if (HASH_HOLDS(one))
        return true;
    free(one);
    return false;
}

static void raise_stock(struct holder *holder, uint64_t amount, struct level now)
{
    struct stock *stock = holder->key.stock;
    holder->amount += amount;
    holder->enlarged = amount < holder->latest ? 0 : holder->enlarged + (amount > holder->latest);
    holder->latest = amount;
    now.amount = stock->amount += amount;
    now.count = ++stock->count;
    if (!growth_add(&stock->growth, now))
        return;
    for (struct holder *one = stock->holders; one; one = one->next) {
        one->at_marks[0] = one->at_marks[1];
        one->at_marks[1] = one->amount;
    }
}

/* One thing, as the call that makes or frees it describes it. */
struct thing {
    enum resource resource;
    uintptr_t handle;
    int ordinal;
    struct site *site;
    uint64_t amount;
    unsigned context;
};

static struct live_resource *find(const struct resources *resources, enum resource resource,
                                  uintptr_t handle)
{
    struct resource_key key = {handle, resource_kind(resource)->freed_as};
    struct live_resource *known;
    HASH_FIND_KEY(resources->table, &key, known);
    return known;
}

/* If the handle is known already, what it stood for has been freed out of sight. */
static void add_made(struct resources *resources, struct thing made, struct level now)
{
    const struct resource_kind *kind = resource_kind(made.resource);
    struct live_resource *known = find(resources, made.resource, made.handle);
    if (known)
        release(resources, known);
    resources->allocations[kind->home]++;
    struct holder *holder =
        holder_of(resources,
                  (struct holder_key){stock_of(resources, made.resource, made.ordinal), made.site});
    struct live_resource live = {.key = {made.handle, kind->freed_as},
                                 holder,
                                 made.amount,
                                 kind->outlives_context ? NO_CONTEXT : made.context,
                                 1};
    if (holder && enlist(resources, live))
        raise_stock(holder, made.amount, now);
}

static void drop_reference(struct resources *resources, struct live_resource *known)
{
    if (known && !--known->references)
        release(resources, known);
}

static void add_freed(struct resources *resources, struct thing freed)
{
    struct live_resource *known = find(resources, freed.resource, freed.handle);
    if (!known)
        release_forgotten(stock_of(resources, freed.resource, freed.ordinal));
    drop_reference(resources, known);
}

struct site *resources_add(struct resources *resources, const struct event *event, int ordinal,
                           struct level now)
{
    enum resource resource = event->wait.resource;
    struct thing thing = {resource,
                          event->wait.handle,
                          ordinal,
                          event->wait.site,
                          resource_has_size(resource) ? (uint64_t)event->wait.kib << 10
                                                      : resource_weight(resource),
                          event->context};
    if (!thing.handle)
        return NULL;
    if (event->kind == EVENT_ALLOCATION) {
        add_made(resources, thing, now);
        return thing.site;
    }
    const struct live_resource *known = find(resources, resource, thing.handle);
    struct site *maker = known ? known->holder->key.site : NULL;
    if (event->kind == EVENT_FREE)
        add_freed(resources, thing);
    return maker;
}

static void add_mapping(struct resources *resources, const struct memory_event *memory)
{
    struct live_resource *known = find(resources, RESOURCE_PHYSICAL, memory->handle);
    struct mapping *mapping =
        known && HASH_COUNT(resources->mappings) < MAX_RESOURCES ? malloc(sizeof(*mapping)) : NULL;
    if (!mapping)
        return;
    *mapping = (struct mapping){.key = memory->address, memory->handle, memory->bytes};
    HASH_ADD_KEY(resources->mappings, mapping);
    if (HASH_HOLDS(mapping))
        known->references++;
    else
        free(mapping);
}

static void unmap(struct resources *resources, struct mapping *mapping)
{
    drop_reference(resources, find(resources, RESOURCE_PHYSICAL, mapping->handle));
    HASH_DEL(resources->mappings, mapping); // NOLINT(clang-analyzer-*): the table holds it
    free(mapping);
}

/* One call may end many mappings. They lie side by side, unless some were never listed. */
static void remove_mappings(struct resources *resources, uintptr_t from, uintptr_t to)
{
    struct mapping *mapping;
    struct mapping *next;
    while (from < to) {
        HASH_FIND_KEY(resources->mappings, &from, mapping);
        if (!mapping)
            break;
        from += mapping->bytes;
        unmap(resources, mapping);
    }
    if (from >= to)
        return;
    HASH_ITER (hh, resources->mappings, mapping, next)
        if (mapping->key >= from && mapping->key < to)
            unmap(resources, mapping);
}

void resources_add_memory(struct resources *resources, const struct memory_event *memory,
                          struct level now)
{
    struct thing thing = {memory->resource, memory->handle, memory->ordinal, memory->site,
                          memory->bytes};
    struct live_resource *known;
    switch ((enum memory_change)memory->change) {
    case MEMORY_MADE:
        add_made(resources, thing, now);
        break;
    case MEMORY_RELEASED:
        add_freed(resources, thing);
        break;
    case MEMORY_RETAINED:
        if ((known = find(resources, RESOURCE_PHYSICAL, memory->handle)))
            known->references++;
        break;
    case MEMORY_MAPPED:
        add_mapping(resources, memory);
        break;
    case MEMORY_UNMAPPED:
        remove_mappings(resources, memory->address, memory->address + memory->bytes);
    }
}

void resources_end_context(struct resources *resources, unsigned context)
{
    struct live_resource *one;
    struct live_resource *next;
    HASH_ITER (hh, resources->table, one, next)
        if (one->context == context && context != NO_CONTEXT)
            release(resources, one);
}

/* A backward pass allocates on a thread with no Python line, which tells the user nothing. */
static const struct holder *grower_of(const struct stock *stock)
{
    const struct holder *growers[2] = {NULL};
    uint64_t most[2] = {0};
    for (const struct holder *one = stock->holders; one; one = one->next) {
        bool has_line = one->key.site && one->key.site->place.python_file;
        if (!one->key.site || between(one->at_marks[0], one->amount) <= most[has_line])
            continue;
        most[has_line] = one->amount - one->at_marks[0];
        growers[has_line] = one;
    }
    return most[true] * 4 >= most[false] ? growers[true] : growers[false];
}

const struct site *stock_grower(const struct stock *stock)
{
    const struct holder *grower = grower_of(stock);
    return grower ? grower->key.site : NULL;
}

bool stock_grows_in_size(const struct stock *stock)
{
    const struct holder *grower = grower_of(stock);
    return grower && grower->enlarged >= SELDOM_BY_CHANCE;
}

uint64_t resources_bytes_in(const struct resources *resources, enum memory_home home, int ordinal)
{
    uint64_t bytes = 0;
    for (const struct stock *stock = resources->stocks; stock; stock = stock->next)
        bytes += stock_is_in(stock, home, ordinal) ? stock->amount : 0;
    return bytes;
}
