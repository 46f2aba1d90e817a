/* Executable graphs: their kernel nodes are read once, and followed through updates. */
#pragma once

#include "shim/driver/driver.h"
#include "shim/timing/graph_stamps.h"

void on_instantiate(const struct call *call, const CUgraphExec *handle, CUgraph graph,
                    uint64_t flags);
/* Any call that may change an executable graph. */
void before_graph_change(CUgraphExec handle);

/* An update of one node is made in the stamped copy too, by the same call. */
#define REPEAT_IN_COPY(symbol, handle, node_handle, ...)                                          \
    ({                                                                                            \
        struct repetition again = repetition_begin(call, handle, node_handle);                    \
        if (again.to.node)                                                                        \
            repetition_end(&again, ASK(symbol, again.to.executable, again.to.node, __VA_ARGS__)); \
    })
struct repetition {
    struct executable *of;
    struct copied_node to;
    uint64_t began_at;
} repetition_begin(const struct call *call, CUgraphExec handle, CUgraphNode node);
void repetition_end(const struct repetition *repetition, bool has_worked);

void before_graph_destroy(CUgraphExec handle);
void before_graph_launch(struct call *call, CUgraphExec handle, CUstream stream);
void on_graph_launch(const struct call *call, CUgraphExec handle, CUstream stream);
/* `child_node` is NULL when the whole graph is updated. */
void on_graph_update(const struct call *call, CUgraphExec handle, CUgraphNode child_node,
                     CUgraph graph);
void on_kernel_node_update(const struct call *call, CUgraphExec handle, CUgraphNode node,
                           const void *parameters, size_t size);
void on_node_update(const struct call *call, CUgraphExec handle, CUgraphNode node,
                    const CUgraphNodeParams *parameters);
void on_node_enabled(const struct call *call, CUgraphExec handle, CUgraphNode node,
                     unsigned enabled);
/* The driver frees a context's graphs without any call that names them. */
void graphs_end_context(CUcontext context, unsigned number);
void graphs_unload(void);
void graphs_after_fork(void);
