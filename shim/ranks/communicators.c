#include "shim/ranks/communicators.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "analysis/base/hash.h"

enum {
    MOST_HANDLES = 256,
    /* Each is kept for good, and a program may make new ones without end. */
    MOST_COMMUNICATORS = 4096,
};

static struct {
    struct handle *_Atomic handles[MOST_HANDLES];
    atomic_uint described;
    _Atomic uint64_t awaited_id;
} all;

struct handle *handle_of(const void *key)
{
    for (size_t i = 0; key && i < MOST_HANDLES && all.handles[i]; i++)
        if (all.handles[i]->key == key)
            return all.handles[i];
    return NULL;
}

static struct handle *handle_at(size_t place)
{
    struct handle *known = all.handles[place];
    struct handle *made = known ? NULL : calloc(1, sizeof(*made));
    if (!made || atomic_compare_exchange_strong(&all.handles[place], &known, made))
        return all.handles[place];
    free(made);
    return known;
}

struct handle *handle_add(void *key, uint64_t id)
{
    handle_forget(key);
    struct handle *handle;
    for (size_t i = 0; key && i < MOST_HANDLES && (handle = handle_at(i)); i++) {
        if (!atomic_compare_exchange_strong(&handle->key, &(void *){NULL}, key))
            continue;
        handle->id = id ? id : atomic_exchange(&all.awaited_id, 0);
        handle->children = 0;
        handle->communicator = NULL;
        memset(handle->calls, 0, sizeof(handle->calls));
        return handle;
    }
    return NULL;
}

void handle_forget(const void *key)
{
    struct handle *handle = handle_of(key);
    if (handle)
        handle->key = NULL;
}

uint64_t id_from_bytes(const void *bytes, size_t length)
{
    uint64_t id = length;
    for (const unsigned char *at = bytes; length--; at++)
        id = hash_mix(id ^ *at);
    return hash_mix(id);
}

/* All of a parent's ranks split it together, so they count its children alike. */
void handle_add_child(const void *parent, uint64_t choice, void *key)
{
    struct handle *known = handle_of(parent);
    uint64_t id = 0;
    if (known && known->id)
        id = hash_mix(hash_mix(hash_mix(known->id ^ ++known->children) ^ choice));
    all.awaited_id = key ? 0 : id;
    handle_add(key, id);
}

static bool is_set_to(const char *name, const char *value)
{
    const char *found = secure_getenv(name);
    return found && strcasecmp(found, value) == 0;
}

static const char *socket_setting(void)
{
    if (is_set_to("NCCL_P2P_DISABLE", "1") && is_set_to("NCCL_SHM_DISABLE", "1"))
        return SOCKETS_WITHIN_HOST;
    if (is_set_to("NCCL_IB_DISABLE", "1"))
        return "NCCL_IB_DISABLE=1";
    return is_set_to("NCCL_NET", "Socket") ? "NCCL_NET=Socket" : NULL;
}

void handle_describe(struct handle *handle, int size, int rank)
{
    bool has_room = all.described < MOST_COMMUNICATORS && all.described++ < MOST_COMMUNICATORS;
    struct communicator *made = has_room ? malloc(sizeof(*made)) : NULL;
    if (!made)
        return;
    *made = (struct communicator){handle->id, size, rank, socket_setting()};
    made->has_rdma = made->socket_setting && access("/dev/infiniband/uverbs0", F_OK) == 0;
    handle->communicator = made;
}

void communicators_after_fork(void)
{
    memset(&all, 0, sizeof(all));
}
