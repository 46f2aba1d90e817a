/*
 * Warm launches: bench-launches THREADS KERNELS GRIDS LAUNCHES [random]. Each thread has its own
 * stream and makes that many launches, going round the grid sizes, and round the kernels unless it
 * is to pick them at random.
 *
 * It prints the time spent in the launches, and the longest burst.
 */
#include <pthread.h>
#include <unistd.h>

#include "analysis/base/hash.h"
#include "shim/os/clock.h"
#include "tests/bench/workload.h"

enum {
    MOST_THREADS = 64,
    MOST_KERNELS = 16384,
    WARMING_ROUNDS = 30,
    LEAST_WARMING = 20000,
};

static unsigned thread_count, kernel_count, grid_count, launch_count;
static bool at_random;
static CUcontext context;
static CUfunction kernels[MOST_KERNELS];
static pthread_barrier_t barrier;

struct worker {
    pthread_t thread;
    CUstream stream;
    unsigned turn;
    uint64_t busy_ns, longest_ns;
};

static CUfunction kernel_at(unsigned turn)
{
    return kernels[(at_random ? hash_mix(turn) : turn) % kernel_count];
}

static void launch_paced(struct worker *worker, unsigned count)
{
    worker->busy_ns = worker->longest_ns = 0;
    for (unsigned done = 0; done < count; done += BURST) {
        uint64_t start = clock_ns();
        for (unsigned end = worker->turn + BURST; worker->turn != end; worker->turn++)
            launch(kernel_at(worker->turn), 8448 + worker->turn * 7919 % grid_count, 0,
                   worker->stream);
        uint64_t ns = clock_ns() - start;
        worker->busy_ns += ns;
        worker->longest_ns = ns > worker->longest_ns ? ns : worker->longest_ns;
        /* One driver serves all the threads. */
        usleep(BURST_US * thread_count);
    }
}

static void set_counting_together(bool on)
{
    if (pthread_barrier_wait(&barrier) != 0)
        set_counting(on);
    pthread_barrier_wait(&barrier);
}

static void *work(void *data)
{
    struct worker *worker = data;
    MUST(cuCtxSetCurrent(context));
    MUST(cuStreamCreate(&worker->stream, CU_STREAM_NON_BLOCKING));
    launch_paced(worker, LEAST_WARMING / thread_count + WARMING_ROUNDS * kernel_count);
    set_counting_together(true);
    launch_paced(worker, launch_count);
    set_counting_together(false);
    return NULL;
}

static unsigned number_up_to(const char *word, unsigned long most)
{
    unsigned long number = strtoul(word, NULL, 10);
    MUST(number && number <= most ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
    return (unsigned)number;
}

int main(int count, char **words)
{
    static struct worker workers[MOST_THREADS];
    at_random = count == 6 && strcmp(words[5], "random") == 0;
    if (count != 5 && !at_random)
        return 2;
    thread_count = number_up_to(words[1], MOST_THREADS);
    kernel_count = number_up_to(words[2], MOST_KERNELS);
    grid_count = number_up_to(words[3], INT32_MAX / 2);
    launch_count = number_up_to(words[4], INT32_MAX);
    context = start_driver();
    for (unsigned i = 0; i < kernel_count; i++)
        kernels[i] = load_kernel(i, &(CUmodule){0});
    start_fakes_clock();
    pthread_barrier_init(&barrier, NULL, thread_count);
    for (unsigned i = 0; i < thread_count; i++)
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    for (unsigned i = 0; i < thread_count; i++)
        pthread_join(workers[i].thread, NULL);
    printf("%.0f %.0f\n", (double)workers[0].busy_ns, (double)workers[0].longest_ns);
    return 0;
}
