/* The kinds of call by which ranks communicate, and the groups of ranks in which they are made. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * KIND(ID, name, letter, trips)
 *
 * In a ring of n ranks, a byte crosses each link `trips` * (n - 1) / n times. With no trips it
 * crosses once. Recordings hold the numbers, so add to the end.
 */
#define COLLECTIVE_KINDS(KIND)                     \
    KIND(ALL_REDUCE, "all-reduce", 'a', 2)         \
    KIND(ALL_GATHER, "all-gather", 'g', 1)         \
    KIND(REDUCE_SCATTER, "reduce-scatter", 'c', 1) \
    KIND(ALL_TO_ALL, "all-to-all", 't', 1)         \
    KIND(BROADCAST, "broadcast", 'b', 0)           \
    KIND(REDUCE, "reduce", 'd', 0)                 \
    KIND(GATHER, "gather", 'h', 1)                 \
    KIND(SCATTER, "scatter", 'k', 1)               \
    KIND(SEND, "send", 's', 0)                     \
    KIND(RECEIVE, "receive", 'r', 0)               \
    KIND(BY_GLOO, "gloo", 'o', 0)

enum collective_kind {
#define KIND_ID(id, name, letter, trips) COLLECTIVE_##id,
    COLLECTIVE_KINDS(KIND_ID)
#undef KIND_ID
    COLLECTIVE_KIND_COUNT,
};

struct collective_info {
    const char *name;
    char letter;
    int trips;
};

static inline const struct collective_info *collective_info(enum collective_kind kind)
{
#define KIND_INFO(id, name, letter, trips) {name, letter, trips},
    static const struct collective_info all[] = {COLLECTIVE_KINDS(KIND_INFO)};
#undef KIND_INFO
    return &all[kind];
}

/* Only two ranks take part in these, so they have no number that the whole group agrees on. */
static inline bool is_point_to_point(enum collective_kind kind)
{
    return kind == COLLECTIVE_SEND || kind == COLLECTIVE_RECEIVE;
}

/* Sizes that share their three highest bits, and so lie within a quarter, are counted together. */
static inline uint64_t size_class_of(uint64_t bytes)
{
    int dropped = bytes < 8 ? 0 : 61 - __builtin_clzll(bytes);
    return bytes >> dropped << dropped;
}

#define SOCKETS_WITHIN_HOST "NCCL_P2P_DISABLE=1 and NCCL_SHM_DISABLE=1"

/* One rank's handle on a group of ranks. It never changes, and is never freed. */
struct communicator {
    uint64_t id; /* the same in all of its ranks; 0 if its making was not seen */
    int size, rank;
    const char *socket_setting; /* that keeps NCCL from a faster path; may be NULL */
    bool has_rdma;              /* the host has an InfiniBand or RoCE device */
};
