// Launches each pair of kernel and block shape once, and prints them in that order, for
// tests/gpu/branch_counters.py. The labels are model-labelled.
#include "kernels/branches_development.h"
#include "kernels/branches_held_out.h"

int main()
{
    const dim3 grid(6, 4);
    const int room = 1 << 20;
    float *in = device_floats(room), *out = device_floats(room);
    for (const Pair &pair : pairs) {
        dim3 block = pair.block;
        // A little short of the grid, so that bounds checks have an edge to split.
        int n = grid.x * grid.y * block.x * block.y * block.z - 7;
        pair.kernel<<<grid, block>>>(out, in, n);
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
        std::printf("pair %s %s %u,%u,%u %s\n", pair.set, pair.name, block.x, block.y, block.z,
                    pair.label);
    }
}
