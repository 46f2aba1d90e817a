/*
 * A driver-API program that does what its arguments say, for the fake driver. Each argument is a
 * command and its fields, as in "launch grid=65536 block=8 n=100". `n` repeats any command, with
 * "%" in a field standing for the turn; `threads` runs it on that many threads at once.
 *
 * It prints each failed call, and at the end what the driver saw, so that a test can compare a run
 * under the shim with one without.
 */
#pragma once

#include <stdbool.h>

#include "shim/driver/cuda_api.h"
#include "tests/fake/control.h"

/* CALL(name for cuGetProcAddress, exported form) */
#define HOST_CALLS(CALL)                      \
    CALL(cuInit, )                            \
    CALL(cuDevicePrimaryCtxRetain, )          \
    CALL(cuDevicePrimaryCtxRelease, _v2)      \
    CALL(cuDevicePrimaryCtxReset, _v2)        \
    CALL(cuCtxCreate, _v2)                    \
    CALL(cuCtxDestroy, _v2)                   \
    CALL(cuGreenCtxCreate, )                  \
    CALL(cuGreenCtxStreamCreate, )            \
    CALL(cuCtxFromGreenCtx, )                 \
    CALL(cuGreenCtxDestroy, )                 \
    CALL(cuCtxSetCurrent, )                   \
    CALL(cuCtxSynchronize, _v2)               \
    CALL(cuModuleLoad, )                      \
    CALL(cuModuleLoadData, )                  \
    CALL(cuModuleLoadFatBinary, )             \
    CALL(cuModuleGetFunction, )               \
    CALL(cuModuleUnload, )                    \
    CALL(cuLibraryLoadData, )                 \
    CALL(cuLibraryGetKernel, )                \
    CALL(cuLibraryUnload, )                   \
    CALL(cuFuncSetAttribute, )                \
    CALL(cuLaunchKernel, )                    \
    CALL(cuLaunchKernelEx, )                  \
    CALL(cuLaunchCooperativeKernel, )         \
    CALL(cuLaunchGrid, )                      \
    CALL(cuStreamCreate, )                    \
    CALL(cuStreamCreateWithPriority, )        \
    CALL(cuStreamDestroy, _v2)                \
    CALL(cuStreamSynchronize, )               \
    CALL(cuStreamGetFlags, )                  \
    CALL(cuStreamQuery, )                     \
    CALL(cuStreamBeginCapture, _v2)           \
    CALL(cuStreamEndCapture, )                \
    CALL(cuEventCreate, )                     \
    CALL(cuEventRecord, )                     \
    CALL(cuEventSynchronize, )                \
    CALL(cuGraphInstantiateWithFlags, )       \
    CALL(cuStreamWaitEvent, )                 \
    CALL(cuMemAlloc, _v2)                     \
    CALL(cuMemFree, _v2)                      \
    CALL(cuMemHostAlloc, )                    \
    CALL(cuMemFreeHost, )                     \
    CALL(cuMemcpy, )                          \
    CALL(cuMemcpyAsync, )                     \
    CALL(cuMemsetD8, _v2)                     \
    CALL(cuMemcpyWithAttributesAsync, )       \
    CALL(cuMemcpyAtoHAsync, _v2)              \
    CALL(cuMemcpyBatchAsync, _v2)             \
    CALL(cuMemPrefetchAsync, _v2)             \
    CALL(cuLaunchHostFunc, )                  \
    CALL(cuStreamWaitValue32, _v2)            \
    CALL(cuCtxWaitEvent, )                    \
    CALL(cuStreamBeginRecaptureToGraph, )     \
    CALL(cuStreamBeginCaptureToCig, )         \
    CALL(cuStreamEndCaptureToCig, )           \
    CALL(cuGraphAddChildGraphNode, )          \
    CALL(cuGraphAddMemsetNode, )              \
    CALL(cuGraphGetNodes, )                   \
    CALL(cuGraphExecUpdate, _v2)              \
    CALL(cuGraphExecKernelNodeSetParams, _v2) \
    CALL(cuMemHostRegister, _v2)              \
    CALL(cuGraphKernelNodeSetParams, _v2)     \
    CALL(cuGraphNodeSetEnabled, )             \
    CALL(cuGraphDestroy, )                    \
    CALL(cuGraphExecDestroy, )                \
    CALL(cuGraphLaunch, )

extern struct api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name cannot be in parentheses
#define API_MEMBER(name, form) __typeof__(&name##form) name;
    HOST_CALLS(API_MEMBER)
    struct fake_counts (*counts)(void);
    __typeof__(&fake_describe) describe;
} api;

/* One turn of one command. */
struct step {
    const char *text;
    int turn;
};

struct command {
    const char *name;
    CUresult (*run)(const struct step *step);
};

/* Each table ends with a NULL name. */
extern const struct command cuda_commands[], work_commands[], process_commands[],
    awkward_commands[];
extern CUcontext host_context;

bool has_field(const struct step *step, const char *name);
/* Valid until the thread's next call. */
const char *text_field(const struct step *step, const char *name, const char *otherwise);
int field(const struct step *step, const char *name, int otherwise);
CUstream stream_of(const struct step *step);
CUfunction kernel_of(const struct step *step);
/* The command that follows " do ". */
const char *nested_command(const struct step *step);
CUresult storm(const struct step *step);
CUresult launch_with_modes(const struct step *step);
CUresult require_cluster(const struct step *step);
CUresult in_region(const struct step *step);
CUresult print_report(const struct step *step);
CUresult begin_span(const struct step *step);
CUresult ask(const struct step *step);
CUresult stall(const struct step *step);
CUresult unless_failed(int result);
void run_command(const char *text);
/* `via` is link, dlsym, default, proc or ptsz. */
void open_driver(const char *via);
void close_driver(void);
