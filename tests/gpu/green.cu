// Runs kernels in a green context of a few SMs, in the way that its argument names.
#include <cuda.h>

#include <string>

#include "kernels/common.h"

constexpr int THREADS = 1024;
constexpr int ROUNDS = 200000;
constexpr int LAUNCHES = 20;

struct Green {
    CUgreenCtx handle;
    CUcontext context;
    int sms;
};

static Green new_green()
{
    CUdevResource whole, part;
    CUdevResourceDesc description;
    unsigned groups = 1;
    Green green;
    CHECK(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
    CHECK(cuDevSmResourceSplitByCount(&part, &groups, &whole, nullptr, 0, 16));
    CHECK(cuDevResourceGenerateDesc(&description, &part, 1));
    CHECK(cuGreenCtxCreate(&green.handle, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK(cuCtxFromGreenCtx(&green.context, green.handle));
    green.sms = static_cast<int>(part.sm.smCount);
    return green;
}

static CUstream stream_in(const Green &green)
{
    CUstream stream;
    CHECK(cuGreenCtxStreamCreate(&stream, green.handle, CU_STREAM_NON_BLOCKING, 0));
    return stream;
}

static void leave_context()
{
    CUcontext left;
    CHECK(cuCtxPopCurrent(&left));
}

static void issue(float *data, int blocks, cudaStream_t stream)
{
    for (int i = 0; i < LAUNCHES; i++)
        work<<<blocks, THREADS, 0, stream>>>(data, ROUNDS);
    CHECK(cudaGetLastError());
}

static void run_current(const Green &green, float *data, int blocks)
{
    CHECK(cuCtxPushCurrent(green.context));
    issue(data, blocks, nullptr);
    CHECK(cudaStreamSynchronize(nullptr));
    leave_context();
}

// The primary context stays current.
static void run_on_stream(const Green &green, float *data)
{
    CUstream stream = stream_in(green);
    issue(data, green.sms, stream);
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaStreamDestroy(stream));
}

// The shim first meets the green context, and asks about it, while a capture is open.
static void run_in_capture(const Green &green, float *data)
{
    cudaStream_t origin = new_stream();
    CUstream side;
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    cudaGraphExec_t graph = captured(origin, [&] {
        side = stream_in(green);
        CHECK(cudaEventRecord(event, origin));
        CHECK(cudaStreamWaitEvent(side, event));
        issue(data, green.sms, side);
        CHECK(cuCtxPushCurrent(green.context));
        CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
        CHECK(cudaEventRecord(event, side));
        leave_context();
        CHECK(cudaStreamWaitEvent(origin, event));
    });
    CHECK(cudaGraphLaunch(graph, origin));
    CHECK(cudaStreamSynchronize(origin));
    CHECK(cudaGraphExecDestroy(graph));
    CHECK(cudaEventDestroy(event));
    CHECK(cudaStreamDestroy(side));
}

// The same, but the capture is all in the green context.
static void run_captured(const Green &green, float *data)
{
    CUstream stream = stream_in(green);
    cudaGraphExec_t graph = captured(stream, [&] { issue(data, green.sms, stream); });
    CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphExecDestroy(graph));
    CHECK(cudaStreamDestroy(stream));
}

// The capture has nothing to do with the green context, which the shim meets meanwhile.
static void run_beside_capture(const Green &green, float *data)
{
    cudaStream_t origin = new_stream();
    CUstream side;
    cudaGraphExec_t graph = captured(origin, [&] {
        side = stream_in(green);
        issue(data, sm_count(), origin);
    });
    CHECK(cudaGraphLaunch(graph, origin));
    CHECK(cudaStreamSynchronize(origin));
    CHECK(cudaGraphExecDestroy(graph));
    CHECK(cudaStreamDestroy(side));
}

int main(int count, char **words)
{
    std::string way = count == 2 ? words[1] : "";
    int floats = sm_count() * THREADS;
    float *data = device_floats(floats);
    Green green = new_green();
    if (way == "current" || way == "small") {
        run_current(green, data, way == "small" ? 2 : green.sms);
    } else if (way == "stream") {
        run_on_stream(green, data);
    } else if (way == "joined") {
        run_in_capture(green, data);
    } else if (way == "captured") {
        run_captured(green, data);
    } else if (way == "beside") {
        run_beside_capture(green, data);
    } else {
        std::fprintf(stderr, "usage: %s current|small|stream|joined|captured|beside\n", words[0]);
        return 2;
    }
    CHECK(cuGreenCtxDestroy(green.handle));
    std::printf("sms %d\n", green.sms);
    print_result(data, floats);
}
