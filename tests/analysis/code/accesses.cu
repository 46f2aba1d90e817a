// The usual patterns of access, for test_traffic.c. They are only compiled.

__device__ int thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" {

__global__ void shifted(float *out, const float *in, int by)
{
    out[thread_index()] = in[thread_index() + by];
}

__global__ void reversed(float *out, const float *in, int count)
{
    if (thread_index() < count)
        out[thread_index()] = in[count - 1 - thread_index()];
}

__global__ void strided(float *data, size_t stride)
{
    data[thread_index() * stride] += 1;
}

__global__ void by_rows(float *data, int width)
{
    data[threadIdx.y * width + threadIdx.x] += 1;
}

__global__ void by_columns(float *data, int width)
{
    data[threadIdx.x * width + threadIdx.y] += 1;
}

__global__ void chunks(float *data)
{
    for (int i = 0; i < 64; i++)
        data[thread_index() * 64 + i] += 1;
}

__global__ void grid_stride(float4 *out, const float4 *in, int count)
{
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x)
        out[i] = in[i];
}

__global__ void row_sums(float *sums, const float *rows, int width)
{
    float sum = 0;
    for (int i = 0; i < width; i++)
        sum += rows[thread_index() * width + i];
    sums[thread_index()] = sum;
}

__global__ void gathered(float *out, const float *in, const int *places)
{
    out[thread_index()] = in[places[thread_index()]];
}

__global__ void filtered(float *out, const float *in)
{
    if (in[thread_index()] > 0)
        out[thread_index() * 8] = 1;
}

__global__ void tiled(float *data, int pitch, int swizzle)
{
    __shared__ float tile[32 * 33];
    int x = threadIdx.x, y = threadIdx.y;
    tile[y * pitch + (x ^ (y & swizzle))] = data[y * 32 + x];
    __syncthreads();
    data[y * 32 + x] = tile[x * pitch + (y ^ (x & swizzle))];
}

// The assembler makes one load of 16 bytes out of these four.
__global__ void four_each(float *out)
{
    extern __shared__ float words[];
    const float *own = &words[4 * threadIdx.x];
    out[threadIdx.x] = own[0] * own[1] + own[2] * own[3];
}

__global__ void fields(float *out, const float4 *in)
{
    out[thread_index()] = __ldg(&in[thread_index()].y);
}

__global__ void transposed(float *out, const float *in, int side)
{
    out[threadIdx.x * side + threadIdx.y] = in[threadIdx.y * side + threadIdx.x];
}

__global__ void mostly_coalesced(float *out, const float *in, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += in[i * 4096 + threadIdx.x];
    out[threadIdx.x * 8] = sum;
}

__global__ void shared_stride(float *out, int stride)
{
    extern __shared__ float words[];
    out[threadIdx.x] = words[threadIdx.x * stride];
}

__global__ void float_total(float *total, const float *in)
{
    atomicAdd(total, in[thread_index()]);
}

__global__ void long_total(unsigned long long *total, const int *in)
{
    atomicAdd(total, in[thread_index()]);
}

__global__ void combined_totals(int *total, unsigned long long *count, const int *in)
{
    atomicAdd(total, in[thread_index()]);
    atomicMax(total + 1, in[thread_index()]);
    atomicAdd(count, 1);
}

__global__ void spread_totals(float *totals, const float *in, const int *places)
{
    atomicAdd(&totals[blockIdx.x], in[thread_index()]);
    atomicAdd(&totals[blockIdx.y], in[thread_index()]);
    atomicAdd(&totals[places[blockIdx.x]], in[thread_index()]);
    atomicAdd(&totals[places[thread_index()]], in[thread_index()]);
    atomicAdd(&totals[threadIdx.x], in[thread_index()]);
    if (threadIdx.x % 32 == 0)
        atomicAdd(totals, in[thread_index()]);
    if (in[thread_index()] > 0)
        atomicAdd(totals, 1);
}

__global__ void double_loop(float *data, int steps)
{
    float value = data[thread_index()];
    for (int i = 0; i < steps; i++)
        value = value * 0.999 + 0.001;
    data[thread_index()] = value;
}

__global__ void double_once(float *data)
{
    data[thread_index()] = data[thread_index()] * 0.3;
}

__global__ void doubles_on_purpose(float *out, double *wide, const float *in, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += in[i * 1024 + threadIdx.x];
    out[threadIdx.x] = sum * 0.3 + sinf(in[0]);
    for (int i = 0; i < count; i++)
        wide[i * 1024 + threadIdx.x] = in[i * 1024 + threadIdx.x] * 0.3;
}

__global__ void lone_scan(float *data, int count)
{
    data[thread_index()] *= 2;
    if (thread_index() == 0)
        for (int i = 1; i < count; i++)
            data[i] += data[i - 1];
}

__global__ void lone_scans(float *data, int count)
{
    float *own = data + blockIdx.x * count;
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        own[i] *= 2;
    __syncthreads();
    if (threadIdx.x == 0)
        for (int i = 1; i < count; i++)
            own[i] += own[i - 1];
}

__global__ void sum_in_place(float *sums, const float *in, int count)
{
    for (int i = 0; i < count; i++)
        sums[threadIdx.x * 1024] += in[i * 1024 + threadIdx.x];
}

__global__ void tree_sum(float *data)
{
    float *own = data + blockIdx.x * 2 * blockDim.x;
    for (unsigned step = 1; step <= blockDim.x; step *= 2) {
        unsigned at = 2 * step * threadIdx.x;
        if (at < 2 * blockDim.x)
            own[at] += own[at + step];
        __syncthreads();
    }
}

__global__ void scaled_column(float *out, const float *in, const float *scale)
{
    out[thread_index()] = in[thread_index() * 1024] * scale[0];
}

__global__ void debugged(float *data, bool debug)
{
    float value = data[thread_index()];
    if (debug && threadIdx.x % 2)
        for (int i = 0; i < 64; i++)
            value = value * value + 1;
    data[thread_index()] = value;
}
}
