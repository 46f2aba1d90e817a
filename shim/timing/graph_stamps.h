/*
 * Times each kernel of a graph, by now and then launching a copy of it that records an event after
 * every node. Each of the original's edges leads through an event in the copy, so it can only run
 * in an order that the original could. Only one thread at a time may use a `struct stamps`.
 */
#pragma once

#include "shim/process/lifecycle.h"
#include "shim/track/graph_nodes.h"

struct stamps;

void graph_stamps_start(const struct start *start);
/*
 * NULL if stamps are off, or this graph cannot be proved safe to stand in for. Making the copy can
 * wait for the driver's memory, so it is done here, where the host has just taken the same risk.
 */
struct stamps *stamps_prepare(CUgraph graph, const struct node_list *list, uint64_t flags);
/* Before each launch of the original. Returns true if it has launched the copy in its place. */
bool stamps_launch(struct stamps *stamps, const struct call *call, CUstream stream, bool may_stamp);
/* Where to repeat an update of the original's node. Without a node, the caller must retire. */
struct copied_node {
    CUgraphExec executable;
    CUgraphNode node;
} stamps_node_to_update(struct stamps *stamps, CUgraphNode node);
/* The original has changed and the copy has not, so the copy may never run again. */
void stamps_retire(struct stamps *stamps);
/* It takes NULL. Without `in_driver`, the context has gone, and taken its objects with it. */
void stamps_free(struct stamps *stamps, bool in_driver);
