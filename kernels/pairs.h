// Paired timing. A launch's own time wanders by far more than the shim adds, so one process
// alternates short batches of two kinds, and takes the mean of the differences. The mean, unlike
// the median, includes the shim's occasional slow work.
#pragma once

#include <alloca.h>
#include <cmath>
#include <random>

#include "kernels/common.h"

constexpr int ROUND = 512; // launches between waits: fewer than fill the GPU's queue
constexpr int BATCH = 32;

// The driver's speed depends on where its stack lies, and any wrapper moves that. So that no side
// is lucky throughout, each batch starts at a random depth.
template <typename One> __attribute__((noinline)) double batch_ns(const One &one, int first)
{
    *static_cast<volatile char *>(alloca(1 + std::rand() % 4096)) = 0;
    double start = now_us();
    for (int i = first; i < first + BATCH; i++)
        one(i);
    return (now_us() - start) * 1000 / BATCH;
}

// Gives a function that makes one batch of calls, and returns the nanoseconds that each took.
template <typename One> auto batches_of(One one)
{
    return [=](int first) { return batch_ns(one, first); };
}

inline void print_mean(const double *first, size_t count)
{
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += first[i] / count;
    for (size_t i = 0; i < count; i++)
        variance += (first[i] - mean) * (first[i] - mean) / (count - 1);
    std::printf(" %8.1f +- %-6.1f", mean, 1.96 * std::sqrt(variance / count));
}

inline void print_heading()
{
    std::printf("%-44s %6s %8s %18s\n", "", "plain", "added", "untrimmed");
}

// The outer hundredths are mostly the machine's interruptions, so the mean is given both ways.
inline void print_row(const char *what, double base, std::vector<double> added)
{
    std::sort(added.begin(), added.end());
    size_t outer = added.size() / 100;
    std::printf("%-44s %6.0f", what, base);
    print_mean(added.data() + outer, added.size() - 2 * outer);
    print_mean(added.data(), added.size());
    std::printf("\n");
    std::fflush(stdout);
}

// Rounds come in twos, with the sides swapped, so that each has every place in the queue. The order
// is random, or work that the driver does once in so many launches could always fall to one side.
template <typename Batch>
void compare(const char *what, int pairs, Batch without, Batch with, int batches = ROUND / BATCH)
{
    std::vector<double> added;
    std::vector<int> sides(batches);
    std::fill_n(sides.begin(), batches / 2, 1);
    std::mt19937 random;
    double base = 0;
    for (int pair = -10; pair < pairs; pair++) {
        std::shuffle(sides.begin(), sides.end(), random);
        double sums[2] = {0, 0};
        for (int round = 0; round < 2; round++) {
            for (int batch = 0; batch < batches; batch++) {
                int side = sides[batch] ^ round;
                sums[side] += (side ? with : without)(batch * BATCH) / batches;
            }
            CHECK(cudaDeviceSynchronize());
        }
        if (pair >= 0) {
            added.push_back(sums[1] - sums[0]);
            base += sums[0] / pairs;
        }
    }
    print_row(what, base, added);
}
