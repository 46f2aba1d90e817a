// The share of a core that the shim's helper thread takes, beside jobs of several kinds.
#include <filesystem>
#include <fstream>
#include <thread>

#include "kernels/common.h"

constexpr double SETTLING_US = 3e6, MEASURED_US = 2e6;

// This is how pthread_getcpuclockid makes a thread's clock.
static clockid_t helpers_clock()
{
    for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
        std::string name;
        std::ifstream(task.path() / "comm") >> name;
        if (name == "warplint")
            return static_cast<clockid_t>(~std::stoul(task.path().filename()) << 3 | 6);
    }
    std::fprintf(stderr, "there is no helper thread: preload libwarplint.so\n");
    std::exit(2);
}

static double helper_us()
{
    timespec time;
    CHECK(clock_gettime(helpers_clock(), &time));
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

template <typename Step> void measure(const char *job, Step step)
{
    for (double start = now_us(); now_us() - start < SETTLING_US;)
        step();
    double start = now_us(), before = helper_us();
    while (now_us() - start < MEASURED_US)
        step();
    std::printf("%-44s %6.2f%% of a core\n", job,
                100 * (helper_us() - before) / (now_us() - start));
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
    measure("steps of 500 kernels of about 50 us", steps_of(5000));
    measure("launches as fast as the host can", steps_of(1));
    measure("no work", [] { std::this_thread::sleep_for(std::chrono::milliseconds(100)); });
}
