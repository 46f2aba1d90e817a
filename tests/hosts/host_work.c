/* The scripted host's commands for memory, events and graphs. */
#include <string.h>

#include "tests/hosts/host.h"

static CUevent events[64];
static CUgraph graphs[64];
static CUgraphExec executables[64];

/* `name` is a field that says device, pinned or pageable. */
static CUdeviceptr memory_of(const struct step *step, const char *name)
{
    static CUdeviceptr device;
    static void *pinned;
    const char *kind = text_field(step, name, "device");
    if (!device) {
        api.cuMemAlloc(&device, 1);
        api.cuMemHostAlloc(&pinned, 1, 0);
    }
    return strcmp(kind, "device") == 0
               ? device
               : (CUdeviceptr)(strcmp(kind, "pinned") == 0 ? pinned : events);
}

static CUresult copy(const struct step *step)
{
    return api.cuMemcpy(memory_of(step, "to"), memory_of(step, "from"),
                        (size_t)field(step, "bytes", 8));
}

static CUresult copy_async(const struct step *step)
{
    return api.cuMemcpyAsync(memory_of(step, "to"), memory_of(step, "from"),
                             (size_t)field(step, "bytes", 8), stream_of(step));
}

static CUresult copy_with_attributes(const struct step *step)
{
    return api.cuMemcpyWithAttributesAsync(memory_of(step, "to"), memory_of(step, "from"), 8, NULL,
                                           stream_of(step));
}

static CUresult read_array(const struct step *step)
{
    return api.cuMemcpyAtoHAsync((void *)memory_of(step, "to"), (CUarray)memory_of(step, "from"), 0,
                                 (size_t)field(step, "bytes", 8), stream_of(step));
}

static CUresult pin(const struct step *step)
{
    (void)step;
    return api.cuMemHostRegister(events, sizeof(events), 0);
}

static CUresult fill(const struct step *step)
{
    return api.cuMemsetD8(memory_of(step, "to"), 0, 8);
}

static CUresult allocate_and_free(const struct step *step)
{
    CUdeviceptr device;
    void *pinned;
    if (field(step, "pinned", 0))
        return api.cuMemHostAlloc(&pinned, 1, 0) ? CUDA_ERROR_UNKNOWN : api.cuMemFreeHost(pinned);
    return api.cuMemAlloc(&device, 1) ? CUDA_ERROR_UNKNOWN : api.cuMemFree(device);
}

static CUresult allocate(const struct step *step)
{
    CUdeviceptr device;
    return api.cuMemAlloc(&device, (size_t)field(step, "gib", 1) << 30);
}

/* For a kernel with arguments=3. */
static CUresult launch_with_arguments(const struct step *step)
{
    static CUdeviceptr memory, stray = (CUdeviceptr)1 << 40;
    static int index;
    static void *arguments[] = {&memory, &index, &stray};
    memory = memory_of(step, "to");
    index = field(step, "index", 0);
    return api.cuLaunchKernel(kernel_of(step), (unsigned)field(step, "grid", 8448), 1, 1, 256, 1, 1,
                              0, stream_of(step), arguments, NULL);
}

/* A call that the shim does not watch. */
static CUresult ask_flags(const struct step *step)
{
    return api.cuStreamGetFlags(stream_of(step), &(unsigned){0});
}

static CUresult record_event(const struct step *step)
{
    CUevent *event = &events[field(step, "e", 0)];
    if (!*event)
        api.cuEventCreate(event, field(step, "timing", 0) ? 0 : CU_EVENT_DISABLE_TIMING);
    return api.cuEventRecord(*event, stream_of(step));
}

static CUresult wait_for_event(const struct step *step)
{
    return api.cuStreamWaitEvent(stream_of(step), events[field(step, "e", 0)], 0);
}

static CUresult sync_event(const struct step *step)
{
    return api.cuEventSynchronize(events[field(step, "e", 0)]);
}

static CUresult begin_capture(const struct step *step)
{
    if (has_field(step, "graphics"))
        return api.cuStreamBeginCaptureToCig(stream_of(step), NULL);
    if (has_field(step, "again"))
        return api.cuStreamBeginRecaptureToGraph(stream_of(step), CU_STREAM_CAPTURE_MODE_GLOBAL,
                                                 NULL, NULL, NULL);
    return api.cuStreamBeginCapture(stream_of(step), CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static CUresult end_capture(const struct step *step)
{
    if (has_field(step, "graphics"))
        return api.cuStreamEndCaptureToCig(stream_of(step));
    return api.cuStreamEndCapture(stream_of(step), &graphs[field(step, "g", 0)]);
}

static CUresult drop_graph(const struct step *step)
{
    return api.cuGraphDestroy(graphs[field(step, "g", 0)]);
}

static CUresult add_fill(const struct step *step)
{
    CUgraphNode node;
    CUDA_MEMSET_NODE_PARAMS fill = {.width = (size_t)field(step, "bytes", 1)};
    return api.cuGraphAddMemsetNode(&node, graphs[field(step, "g", 0)], NULL, 0, &fill, NULL);
}

static CUresult add_child(const struct step *step)
{
    CUgraphNode node;
    return api.cuGraphAddChildGraphNode(&node, graphs[field(step, "g", 0)], NULL, 0,
                                        graphs[field(step, "child", 0)]);
}

static CUresult instantiate(const struct step *step)
{
    int g = field(step, "g", 0);
    return api.cuGraphInstantiateWithFlags(&executables[g], graphs[g], 0);
}

static CUresult replay(const struct step *step)
{
    return api.cuGraphLaunch(executables[field(step, "g", 0)], stream_of(step));
}

static CUresult update(const struct step *step)
{
    CUgraphExecUpdateResultInfo result;
    return api.cuGraphExecUpdate(executables[field(step, "g", 0)], graphs[field(step, "from", 0)],
                                 &result);
}

static CUgraphNode node_of(const struct step *step)
{
    CUgraphNode nodes[64];
    api.cuGraphGetNodes(graphs[field(step, "g", 0)], nodes, &(size_t){64});
    return nodes[field(step, "node", 0)];
}

static CUresult set_node(const struct step *step)
{
    CUDA_KERNEL_NODE_PARAMS_v2 to = {
        kernel_of(step), 8448, 1, 1, (unsigned)field(step, "block", 256), 1, 1};
    /* It stands for the kernel's arguments, which the fake driver adds to its digest. */
    static uintptr_t updates;
    to.extra = (void **)++updates;
    if (has_field(step, "source"))
        return api.cuGraphKernelNodeSetParams(node_of(step), &to);
    return api.cuGraphExecKernelNodeSetParams(executables[field(step, "g", 0)], node_of(step), &to);
}

static CUresult enable_node(const struct step *step)
{
    return api.cuGraphNodeSetEnabled(executables[field(step, "g", 0)], node_of(step),
                                     (unsigned)field(step, "on", 1));
}

static CUresult destroy_graph(const struct step *step)
{
    return api.cuGraphExecDestroy(executables[field(step, "g", 0)]);
}

const struct command work_commands[] = {
    {"storm", storm},
    {"copy", copy},
    {"pin", pin},
    {"async", copy_async},
    {"attributed", copy_with_attributes},
    {"read-array", read_array},
    {"stall", stall},
    {"modes", launch_with_modes},
    {"require-cluster", require_cluster},
    {"fill", fill},
    {"churn", allocate_and_free},
    {"allocate", allocate},
    {"flags", ask_flags},
    {"pass", launch_with_arguments},
    {"record", record_event},
    {"wait", wait_for_event},
    {"evsync", sync_event},
    {"begin", begin_capture},
    {"end", end_capture},
    {"drop", drop_graph},
    {"adopt", add_child},
    {"add-fill", add_fill},
    {"instantiate", instantiate},
    {"replay", replay},
    {"update", update},
    {"set-node", set_node},
    {"enable", enable_node},
    {"end-graph", destroy_graph},
    {NULL, NULL},
};
