/*
 * A stand-in for NCCL on the fake driver, for ranks that are forked after ncclGetUniqueId. As with
 * the real one, a call launches a kernel that lasts until every rank's has begun, and then for the
 * transfer. Unlike it, the call returns only once every rank has made it.
 *
 * With AS_USER, this is a library that calls those functions, as a framework does.
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shim/driver/cuda_api.h"
#include "tests/fake/control.h"

struct unique_id {
    char bytes[128];
};

struct comm;
int ncclGetUniqueId(struct unique_id *id);
int ncclCommInitRank(struct comm **made, int size, struct unique_id id, int rank);
int ncclCommSplit(struct comm *parent, int colour, int key, struct comm **made, void *config);
int ncclAllReduce(const void *from, void *to, size_t count, int type, int how, struct comm *comm,
                  CUstream stream);
int ncclAllGather(const void *from, void *to, size_t count, int type, struct comm *comm,
                  CUstream stream);
int ncclSend(const void *from, size_t count, int type, int peer, struct comm *comm,
             CUstream stream);
int ncclRecv(void *to, size_t count, int type, int peer, struct comm *comm, CUstream stream);

enum {
    FLOAT = 7
};

#ifdef AS_USER

static struct unique_id id;

int prepare(void)
{
    return ncclGetUniqueId(&id);
}

struct comm *join(int size, int rank)
{
    struct comm *comm = NULL;
    ncclCommInitRank(&comm, size, id, rank);
    return comm;
}

struct comm *split(struct comm *parent, int colour)
{
    struct comm *comm = NULL;
    ncclCommSplit(parent, colour, 0, &comm, NULL);
    return comm;
}

int all_reduce(struct comm *comm, size_t bytes, void *buffer, CUstream stream)
{
    return ncclAllReduce(buffer, buffer, bytes / sizeof(float), FLOAT, 0, comm, stream);
}

int all_gather(struct comm *comm, size_t bytes)
{
    return ncclAllGather(NULL, NULL, bytes / sizeof(float), FLOAT, comm, NULL);
}

int send_to(struct comm *comm, size_t bytes, int peer)
{
    return ncclSend(NULL, bytes / sizeof(float), FLOAT, peer, comm, NULL);
}

int receive_from(struct comm *comm, size_t bytes, int peer)
{
    return ncclRecv(NULL, bytes / sizeof(float), FLOAT, peer, comm, NULL);
}

#else

enum {
    MOST_RANKS = 16,
    MOST_COMMS = 8,
    ENDLESS_MICROS = 2000000000,
    LATENCY_NS = 100000,
    BYTES_A_NS = 10,
};

/* Where ranks meet. None gets two calls ahead of another, so two values each are enough. */
struct desk {
    _Atomic uint64_t calls, values[2];
};

static struct hall {
    struct desk of_all[MOST_RANKS], of_pairs[MOST_RANKS][MOST_RANKS];
} * halls;
static int comm_count;

struct comm {
    struct hall *hall;
    int size, rank;
    int members[MOST_RANKS]; /* by their ranks in the first communicator */
};

int ncclGetUniqueId(struct unique_id *id)
{
    *id = (struct unique_id){{0}};
    memcpy(id->bytes, &(pid_t){getpid()}, sizeof(pid_t));
    halls = mmap(NULL, MOST_COMMS * sizeof(*halls), PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return halls == MAP_FAILED;
}

static struct comm *new_comm(void)
{
    struct comm *comm = calloc(1, sizeof(*comm));
    comm->hall = &halls[comm_count++];
    return comm;
}

int ncclCommInitRank(struct comm **made, int size, struct unique_id id, int rank)
{
    (void)id;
    *made = new_comm();
    (*made)->size = size;
    (*made)->rank = rank;
    for (int i = 0; i < size; i++)
        (*made)->members[i] = i;
    return 0;
}

static uint64_t post(struct desk *desk, uint64_t value)
{
    desk->values[desk->calls % 2] = value;
    return desk->calls++;
}

static uint64_t await(const struct desk *desk, uint64_t call)
{
    while (desk->calls <= call)
        usleep(200);
    return desk->values[call % 2];
}

int ncclCommSplit(struct comm *parent, int colour, int key, struct comm **made, void *config)
{
    (void)key, (void)config;
    struct desk *desks = parent->hall->of_all;
    struct comm *comm = *made = new_comm();
    uint64_t call = post(&desks[parent->members[parent->rank]], (uint64_t)colour);
    for (int i = 0; i < parent->size; i++) {
        comm->rank = i == parent->rank ? comm->size : comm->rank;
        if (await(&desks[parent->members[i]], call) == (uint64_t)colour)
            comm->members[comm->size++] = parent->members[i];
    }
    return 0;
}

int ncclCommCount(const struct comm *comm, int *size)
{
    *size = comm->size;
    return 0;
}

int ncclCommUserRank(const struct comm *comm, int *rank)
{
    *rank = comm->rank;
    return 0;
}

/* Returns when the GPU comes to it. */
static uint64_t launch(CUstream stream)
{
    static CUfunction kernel;
    CUmodule module;
    if (!kernel) {
        cuModuleLoadData(
            &module, &(struct fake_image){"ncclDevKernel_Generic", 96, 0, 0, 640, ENDLESS_MICROS});
        cuModuleGetFunction(&kernel, module, "ncclDevKernel_Generic");
    }
    cuLaunchKernel(kernel, 4, 1, 1, 640, 1, 1, 0, stream, NULL, NULL);
    /* A timing event may have followed it, and takes a nanosecond. */
    return fake_done_at(stream) - 1 - ENDLESS_MICROS * UINT64_C(1000);
}

static int finish(uint64_t began_at, uint64_t last_at, size_t count)
{
    uint64_t transfer_ns = LATENCY_NS + count * sizeof(float) / BYTES_A_NS;
    fake_bring_forward(began_at + ENDLESS_MICROS * UINT64_C(1000),
                       (last_at > began_at ? last_at : began_at) + transfer_ns);
    return 0;
}

static int meet_all(struct comm *comm, size_t count, CUstream stream)
{
    struct desk *desks = comm->hall->of_all;
    uint64_t began_at = launch(stream);
    uint64_t call = post(&desks[comm->members[comm->rank]], began_at);
    uint64_t last_at = 0;
    for (int i = 0; i < comm->size; i++) {
        uint64_t at = await(&desks[comm->members[i]], call);
        last_at = at > last_at ? at : last_at;
    }
    return finish(began_at, last_at, count);
}

static int meet_one(struct comm *comm, int peer, size_t count, CUstream stream)
{
    int own = comm->members[comm->rank];
    int other = comm->members[peer];
    uint64_t began_at = launch(stream);
    uint64_t call = post(&comm->hall->of_pairs[own][other], began_at);
    return finish(began_at, await(&comm->hall->of_pairs[other][own], call), count);
}

int ncclAllReduce(const void *from, void *to, size_t count, int type, int how, struct comm *comm,
                  CUstream stream)
{
    return from != to || type != FLOAT || how || meet_all(comm, count, stream);
}

int ncclAllGather(const void *from, void *to, size_t count, int type, struct comm *comm,
                  CUstream stream)
{
    return from || to || type != FLOAT || meet_all(comm, count, stream);
}

int ncclSend(const void *from, size_t count, int type, int peer, struct comm *comm, CUstream stream)
{
    return from || type != FLOAT || meet_one(comm, peer, count, stream);
}

int ncclRecv(void *to, size_t count, int type, int peer, struct comm *comm, CUstream stream)
{
    return to || type != FLOAT || meet_one(comm, peer, count, stream);
}

#endif
