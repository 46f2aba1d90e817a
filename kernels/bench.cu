// The time that the preloaded shim adds to a launch, by launching through it and past it in turn.
#include <atomic>
#include <random>
#include <string>
#include <thread>

#include "kernels/bench_tools.h"
#include "kernels/pairs.h"

constexpr int THREADS = 16;
constexpr int KERNELS_A_MODULE = 100;

using Launch = decltype(&cuLaunchKernel);

struct Setup {
    int pairs;
    Launch plain, linted;
    CUfunction function;
};

__global__ void nothing()
{
}

static auto on_legacy(const Setup &setup, Launch launch)
{
    return batches_of([=](int) { launch(setup.function, 132, 1, 1, 128, 1, 1, 0, 0, 0, 0); });
}

static void control(const Setup &setup)
{
    compare("control: plain against plain", setup.pairs, on_legacy(setup, setup.plain),
            on_legacy(setup, setup.plain));
}

static void legacy_stream(const Setup &setup)
{
    compare("legacy stream", setup.pairs, on_legacy(setup, setup.plain),
            on_legacy(setup, setup.linted));
}

static void runtime_label(const Setup &setup)
{
    using Runtime = cudaError_t (*)(const void *, dim3, dim3, void **, size_t, cudaStream_t);
    auto by = [](Runtime launch) {
        return batches_of(
            [=](int) { launch(reinterpret_cast<void *>(nothing), 132, 128, 0, 0, 0); });
    };
    compare("a shared runtime's label, on top", setup.pairs,
            by(reinterpret_cast<Runtime>(dlsym(RTLD_DEFAULT, "cudaLaunchKernel"))),
            by(cudaLaunchKernel));
}

static void changing_grid(const Setup &setup)
{
    cudaStream_t streams[6];
    for (cudaStream_t &stream : streams)
        stream = new_stream();
    auto by = [&](Launch launch) {
        return batches_of([=](int i) {
            launch(setup.function, 1 + i, 1, 1, 128, 1, 1, 0, streams[i % 6], 0, 0);
        });
    };
    compare("six streams, a new grid at each launch", setup.pairs, by(setup.plain),
            by(setup.linted));
    for (cudaStream_t stream : streams)
        CHECK(cudaStreamDestroy(stream));
}

// Compiling them all would be slow, so one module is compiled, and renamed for each copy.
static std::vector<CUfunction> distinct_kernels(int modules)
{
    std::string ptx = ".version 7.0\n.target sm_70\n.address_size 64\n";
    for (int i = 0; i < KERNELS_A_MODULE; i++)
        ptx += ".visible .entry name_me_" + std::to_string(i) + "() { ret; }\n";
    const std::string original = cubin_of(ptx);
    std::vector<CUfunction> functions(modules * KERNELS_A_MODULE);
    for (int copy = 0; copy < modules; copy++) {
        std::string cubin = original, name = "one_" + std::to_string(100 + copy) + "_";
        for (size_t at; (at = cubin.find("name_me_")) != std::string::npos;)
            cubin.replace(at, name.size(), name);
        CUmodule module;
        CHECK(cuModuleLoadData(&module, cubin.data()));
        for (int i = 0; i < KERNELS_A_MODULE; i++)
            CHECK(cuModuleGetFunction(&functions[copy * KERNELS_A_MODULE + i], module,
                                      (name + std::to_string(i)).c_str()));
    }
    return functions;
}

// Both sides draw from one cycle, so neither finds a kernel that the other has just made warm.
static void many_kernels(const Setup &setup)
{
    std::vector<CUfunction> functions = distinct_kernels(100);
    size_t next = 0;
    auto by = [&](Launch launch) {
        return batches_of([&functions, &next, launch](int) {
            launch(functions[next++ % functions.size()], 132, 1, 1, 128, 1, 1, 0, 0, 0, 0);
        });
    };
    // A kernel is warm once its first few launches have been timed.
    for (size_t batch = 0; batch < 30 * functions.size() / BATCH; batch++)
        by(setup.linted)(0);
    compare("10,000 kernels in turn", setup.pairs, by(setup.plain), by(setup.linted));
    std::vector<CUfunction> all = functions;
    std::mt19937 random;
    functions.resize(1 << 20);
    // Both take the same instructions, so what the second adds is the cost of missing the caches.
    for (size_t count : {all.size() / 20, all.size()}) {
        for (CUfunction &function : functions)
            function = all[random() % count];
        compare((std::to_string(count) + " kernels at random").c_str(), setup.pairs,
                by(setup.plain), by(setup.linted));
    }
}

// With `alternating`, each kernel gets the other of two carve-outs each time round.
static void compare_settings(const Setup &setup, const char *what, bool alternating)
{
    // Each side has its own kernels, since the shim must see every change to those that it watches.
    std::vector<CUfunction> functions[] = {distinct_kernels(10), distinct_kernels(10)};
    auto set = ENTRY(cuFuncSetAttribute);
    size_t turns[2] = {}, count = functions[0].size();
    auto by = [&](int side, Launch launch) {
        return batches_of([&, side, launch](int) {
            size_t turn = turns[side]++;
            CUfunction function = functions[side][turn % count];
            set[side](function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                      alternating && turn / count % 2 ? 25 : 50);
            launch(function, 132, 1, 1, 128, 1, 1, 0, 0, 0, 0);
        });
    };
    for (size_t batch = 0; batch < 60 * count / BATCH; batch++) {
        by(0, setup.plain)(0);
        by(1, setup.linted)(0);
    }
    compare(what, setup.pairs, by(0, setup.plain), by(1, setup.linted));
}

// Libraries set a kernel's attribute again before each launch.
static void settings_between(const Setup &setup)
{
    compare_settings(setup, "1,000 kernels, each after cuFuncSetAttribute", false);
    compare_settings(setup, "the same, with a value that alternates", true);
}

// Threads that each make a batch of launches on a stream of their own, all at once.
class Crew
{
  public:
    explicit Crew(CUfunction function) : function(function), stream(new_stream())
    {
        for (int i = 1; i < THREADS; i++)
            threads.emplace_back([this] { follow(new_stream()); });
    }

    ~Crew()
    {
        launch = nullptr;
        begun++;
        for (std::thread &thread : threads)
            thread.join();
    }

    // The time until all are done, for each launch: the driver lets few through at a time.
    double all_ns(Launch through)
    {
        double start = now_us();
        launch = through;
        busy = THREADS;
        begun++;
        for (work(stream); busy;)
            std::this_thread::yield();
        return (now_us() - start) * 1000 / (BATCH * THREADS);
    }

  private:
    void work(cudaStream_t own)
    {
        for (int i = 0; i < BATCH; i++)
            launch(function, 132, 1, 1, 128, 1, 1, 0, own, 0, 0);
        busy--;
    }

    void follow(cudaStream_t own)
    {
        for (int done = 0;; done++) {
            while (begun == done)
                std::this_thread::yield();
            if (!launch)
                return;
            work(own);
        }
    }

    CUfunction function;
    cudaStream_t stream;
    Launch launch = nullptr;
    std::atomic<int> begun{0}, busy{0};
    std::vector<std::thread> threads;
};

static void many_threads(const Setup &setup)
{
    Crew crew(setup.function);
    auto by = [&](Launch launch) { return [&crew, launch](int) { return crew.all_ns(launch); }; };
    compare("16 threads on their own streams", setup.pairs, by(setup.plain), by(setup.linted), 2);
}

// From now on the shim has to ask which context is current.
static void second_context(const Setup &setup)
{
    CUcontext other;
    CHECK(cuCtxCreate_v4(&other, nullptr, 0, 0));
    CHECK(cuCtxPopCurrent(&other));
    compare("legacy stream, beside a second context", setup.pairs, on_legacy(setup, setup.plain),
            on_legacy(setup, setup.linted));
    CHECK(cuCtxDestroy(other));
}

template <typename Batch> std::vector<double> rounds_ns(Batch batch)
{
    std::vector<double> rounds(200);
    for (double &ns : rounds) {
        for (int first = 0; first < ROUND; first += BATCH)
            ns += batch(first) * BATCH / ROUND;
        CHECK(cudaDeviceSynchronize());
    }
    return rounds;
}

// Switching CUPTI off does not undo its cost, so this one is before against after, and comes last.
static void cupti_instead(const Setup &setup)
{
    std::vector<double> before = rounds_ns(on_legacy(setup, setup.plain));
    start_cupti({CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL});
    std::vector<double> added = rounds_ns(on_legacy(setup, setup.plain));
    double base = 0;
    for (size_t i = 0; i < added.size(); i++) {
        added[i] -= before[i];
        base += before[i] / before.size();
    }
    print_row("CUPTI kernel activity, instead of warplint", base, added);
}

static const struct {
    const char *name;
    void (*run)(const Setup &);
} ROWS[] = {
    {"control", control},      {"legacy", legacy_stream},    {"label", runtime_label},
    {"grids", changing_grid},  {"kernels", many_kernels},    {"settings", settings_between},
    {"threads", many_threads}, {"contexts", second_context}, {"cupti", cupti_instead},
};

int main(int count, char **words)
{
    Setup setup = {count > 1 ? std::atoi(words[1]) : 1000};
    cudaDeviceProp gpu;
    CHECK(cudaGetDeviceProperties(&gpu, 0));
    CHECK(cudaGetFuncBySymbol(&setup.function, reinterpret_cast<void *>(nothing)));
    setup.plain = ENTRY(cuLaunchKernel)[0];
    setup.linted = ENTRY(cuLaunchKernel)[1];
    if (setup.plain == setup.linted || setup.pairs < 2) {
        std::fprintf(stderr, "usage: LD_PRELOAD=libwarplint.so %s [PAIRS [ROW,...]]\n", words[0]);
        return 2;
    }
    std::printf("%s; %d pairs; ns a launch, with the 95%% interval\n", gpu.name, setup.pairs);
    print_heading();
    for (const auto &row : ROWS)
        if (count < 3 || std::strstr(words[2], row.name))
            row.run(setup);
    CHECK(cudaDeviceSynchronize());
}
