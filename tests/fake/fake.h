/*
 * A strict stand-in for libcuda: eight Hopper GPUs whose kernels only take time. It reuses
 * handles, unmaps the names of unloaded kernels, and aborts on a query of anything dead.
 *
 * FAKE_FAIL=name makes that call fail. FAKE_LACKS=name hides it from cuGetProcAddress.
 * With FAKE_FRESH_HANDLES set, a handle is reused as late as possible instead of at once.
 * With FAKE_SLOW_EVENTS set, recording an event takes the host 20 us.
 * With FAKE_SPINS set, a wait spins as in the real driver. Otherwise it spares the processor.
 * With FAKE_MPS set, the process is a client of MPS.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/base/text.h"
#include "analysis/gpu/connections.h"
#include "shim/driver/cuda_api.h"
#include "tests/fake/control.h"

enum {
    FAKE_DEVICES = 8,
    FAKE_SMS = 132,
};

struct CUstream_st {
    bool live;
    CUcontext context;
    unsigned flags;
    struct assignment assignment;
    uint64_t done_at;
    CUgraph capture;
    bool capture_lost;
};

struct CUctx_st {
    bool live;
    int device;
    int retained;
    unsigned green_sms; /* 0 unless it is a green context */
    struct CUstream_st legacy;
    struct connections connections;
    uint64_t head_free_at[MAX_CHANNELS];
    uint64_t done_at, blocking_done_at;
    uint64_t fault_at; /* from then on its waits and queries return `fault`, unless that is 0 */
    CUresult fault;
};

struct CUevent_st {
    bool live;
    CUcontext context;
    unsigned flags;
    uint64_t done_at;
};

struct CUfunc_st {
    bool live;
    struct CUfunc_st *behind; /* set if this handle is a CUkernel */
    CUcontext context;        /* set for a module, which ends with it */
    char *name;
    int attributes[CU_FUNC_ATTRIBUTE_MAX];
    uint64_t duration;
    int fault, arguments;
};

struct CUgraphNode_st {
    CUDA_KERNEL_NODE_PARAMS_v2 kernel;
    CUgraph child;
    uint64_t filled_bytes; /* of a memset node, which takes a nanosecond for each */
    CUevent event;         /* that it records */
};

struct CUgraph_st {
    bool live;
    size_t count;
    struct CUgraphNode_st nodes[64];
    /* A captured graph is a chain. A clone has those edges here, and may get more. */
    size_t edge_count;
    struct {
        CUgraphNode from, to;
    } edges[192];
    CUgraph original;
};

extern struct fake_counts fake_tally;
extern int fake_connection_count;
extern bool fake_has_slow_events;

/* Holds the driver's one lock for the rest of the block, and applies FAKE_FAIL. */
#define ENTER()                                                                   \
    __attribute__((cleanup(fake_leave))) CUresult entered = fake_enter(__func__); \
    if (entered != CUDA_SUCCESS)                                                  \
    return entered

CUresult fake_enter(const char *name);
void fake_leave(const CUresult *unused);
_Noreturn void fake_violation(const char *what);
#define fake_require(condition, what) ((condition) ? (void)0 : fake_violation(what))
/* A free element of an array of structs that start with `live`, cleared and marked. */
void *fake_take(void *pool, size_t count, size_t size, size_t *next);
#define TAKE(pool)                                                 \
    ({                                                             \
        static size_t next;                                        \
        fake_take(pool, COUNT_OF(pool), sizeof((pool)[0]), &next); \
    })

/* Tells the log's listener, with the lock held, and returns `status`. `reason` may be NULL. */
CUresult fake_fail(const char *function, CUresult status, const char *reason);
/* Sleeps until `time` or the current context's fault, and returns that. */
CUresult fake_wait(const char *function, uint64_t time);
/* The GPU writes the values that are due. */
void fake_write_values(void);
uint64_t fake_now(void);
void fake_sleep_until(uint64_t time);
CUcontext fake_current(void);
CUstream fake_stream(CUstream handle, bool per_thread);
/* The legacy stream may not be used while a blocking stream captures. */
bool fake_spoils_capture(CUstream stream);
void fake_end_streams(CUcontext context);
void fake_end_modules(CUcontext context);
void fake_end_graphs(CUcontext context);
void fake_enqueue(CUstream stream, enum stream_op op, uint64_t duration);
int fake_blocks_per_sm(CUfunction function, unsigned threads, size_t dynamic_shared);
/* Defines a call and its per-thread-stream form, both as `body` with `per_thread` in scope. */
#define BOTH_FORMS(name, suffix, parameters, body) \
    CUresult name parameters                       \
    {                                              \
        const bool per_thread = false;             \
        return body;                               \
    }                                              \
    CUresult name##suffix parameters               \
    {                                              \
        const bool per_thread = true;              \
        return body;                               \
    }
