// The share of a core that the shim's helper thread takes, beside jobs of several kinds.
#include <filesystem>
#include <fstream>
#include <thread>

#include "kernels/common.h"

// Polls become rarer during a job's first ten seconds of work.
constexpr double EARLY_US = 3e6, STEADY_US = 10e6, MEASURED_US = 2e6;

static std::filesystem::path task_named(const char *wanted)
{
    for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
        std::string name;
        std::ifstream(task.path() / "comm") >> name;
        if (name == wanted)
            return task.path();
    }
    std::fprintf(stderr, "there is no thread named %s: preload libwarplint.so\n", wanted);
    std::exit(2);
}

struct Use {
    double us, wakes;
};

// This is how pthread_getcpuclockid makes a thread's clock.
static Use use_of(const std::filesystem::path &task)
{
    timespec time;
    CHECK(clock_gettime(static_cast<clockid_t>(~std::stoul(task.filename()) << 3 | 6), &time));
    Use use = {time.tv_sec * 1e6 + time.tv_nsec / 1e3};
    std::ifstream status(task / "status");
    for (std::string word; status >> word;)
        if (word == "voluntary_ctxt_switches:")
            status >> use.wakes;
    return use;
}

template <typename Step> void repeat_for(double us, Step step)
{
    for (double start = now_us(); now_us() - start < us;)
        step();
}

template <typename Step>
void measure(const char *job, double after_us, Step step, const char *thread = "warplint")
{
    repeat_for(after_us, step);
    std::filesystem::path task = task_named(thread);
    Use before = use_of(task);
    double start = now_us();
    repeat_for(MEASURED_US, step);
    double us = now_us() - start;
    Use after = use_of(task);
    std::printf("%-44s %6.2f%% of a core, in %4.0f wakes a second\n", job,
                100 * (after.us - before.us) / us, 1e6 * (after.wakes - before.wakes) / us);
}

int main()
{
    float *data = device_floats(1056 * 256);
    auto steps_of = [=](int rounds) {
        return [=] {
            for (int i = 0; i < 500; i++)
                work<<<1056, 256>>>(data, rounds);
            CHECK(cudaDeviceSynchronize());
        };
    };
    auto sleep = [](int ms) {
        return [=] { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); };
    };
    measure("steps of 500 kernels of 50 us, early on", EARLY_US, steps_of(5000));
    measure("the same, later", STEADY_US - EARLY_US - MEASURED_US, steps_of(5000));
    measure("launches as fast as the host can", EARLY_US, steps_of(1));
    measure("no work", EARLY_US, sleep(100));
    pthread_setname_np(pthread_self(), "sleeper");
    measure("control: a thread that only sleeps", 0, sleep(5), "sleeper");
}
