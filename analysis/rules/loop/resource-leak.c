#include <inttypes.h>

#include "analysis/rules/advice.h"
#include "analysis/rules/rule.h"
#include "analysis/run/call_names.h"

static const struct threshold leak_seconds = {
    "leak-seconds", 300, 100000000,
    "For how long a running process must grow steadily before that is logged as a leak."};

enum {
    LEAST_BYTES = 32 << 20,
    LEAST_EVENTS = 1000,
    LEAST_OTHERS = 50,
};

static struct word word_span(double seconds)
{
    if (seconds < 120)
        return word_count((uint64_t)seconds + 1, "second", "seconds");
    if (seconds < 120 * 60)
        return word_count((uint64_t)(seconds / 60) + 1, "minute", "minutes");
    return seconds < 48 * 3600 ? word_count((uint64_t)(seconds / 3600) + 1, "hour", "hours")
                               : word_count((uint64_t)(seconds / 86400) + 1, "day", "days");
}

/* Other processes, and the driver's own memory, can only bring that moment closer. */
static void add_cost(struct text *cost, const struct growth_case *growth)
{
    const struct stock *stock = growth->stock;
    const struct run *run = growth->run;
    enum memory_home home = resource_kind(stock->resource)->home;
    bool is_hosts = home != ON_THE_GPU;
    uint64_t all = !home      ? 0
                   : is_hosts ? run->setup.host_bytes
                              : memory_of_gpu(run, stock->ordinal);
    if (home == ON_EITHER) {
        text_add(cost, "what does not fit into the GPU moves to the host, until that is full too");
        return;
    }
    if (!all) {
        text_add(cost, "the driver's memory for them grows until a call fails");
        return;
    }
    double times = (double)between(resources_bytes_in(&run->resources, home, stock->ordinal), all) /
                   (double)growth->trend.amount;
    if (!is_hosts && run->resources.has_run_out) {
        text_addf(cost, "an allocation of the GPU's %s has failed already", word_bytes(all).s);
        return;
    }
    text_addf(cost, "at this rate, the %s's %s run out within %s (modelled)",
              is_hosts ? "host" : "GPU", word_bytes(all).s,
              word_span((double)growth->trend.ns / SECOND * times).s);
}

static struct word word_amount(const struct stock *stock, uint64_t amount)
{
    return resource_has_size(stock->resource) ? word_bytes(amount)
                                              : word_decimal((double)amount, 0);
}

static enum severity check(const struct growth_case *growth, struct wording *say)
{
    const struct stock *stock = growth->stock;
    const struct resource_kind *kind = resource_kind(stock->resource);
    uint64_t least = resource_has_size(stock->resource)  ? LEAST_BYTES
                     : stock->resource == RESOURCE_EVENT ? LEAST_EVENTS
                                                         : LEAST_OTHERS;
    uint64_t lasted_ns = stock->growth.high.at - stock->growth.first.at;
    if (growth->trend.amount < least ||
        (!growth->is_over && lasted_ns < (uint64_t)threshold(say, &leak_seconds) * SECOND))
        return SEVERITY_NONE;
    /* While new kernels keep coming, no step has repeated yet. */
    if (growth->trend.names * 8 > growth->trend.rises)
        return SEVERITY_NONE;
    const struct site *site = stock_grower(stock);
    bool is_brief = growth->trend.ns < 60 * SECOND;
    uint64_t rate = scaled(growth->trend.amount,
                           (is_brief ? 1.0 : 60.0) * SECOND / (double)longer(growth->trend.ns, 1));
    text_addf(&say->facts, "the program holds ever more %s: %s%s now, and about %s more each %s",
              kind->words, stock->resource == RESOURCE_EVENT ? "about " : "",
              word_amount(stock, stock->amount).s, word_amount(stock, rate).s,
              is_brief ? "second" : "minute");
    if (site)
        text_addf(&say->facts, ", from %s", call_as_written(&site->place).s);
    add_cost(&say->cost, growth);
    add_leak_fix(&say->fix, growth->run, stock);
    say->finding->cause = kind->words;
    say->finding->subject.site = site;
    say->finding->count = resource_has_size(stock->resource) ? stock->count : stock->amount;
    return SEVERITY_WARNING;
}

const struct rule resource_leak_rule = {
    .name = "resource-leak",
    .checks = {CHECK(growth, check)},
    .thresholds = {&leak_seconds},
    .summary = "The program holds more memory, streams, events, graphs or modules with every step.",
    .finds = "This rule finds a count of live streams, events, graphs or modules that grows "
             "steadily with the program's launches, and the same for its device, managed, pooled, "
             "pinned or registered memory. It gives the rate, and the line that has added most of "
             "late. For memory, it also says when that will run out at the latest.\n"
             "It is a warning when the program ends while still growing, or once a running program "
             "has grown for the `leak-seconds` threshold (300 s). The growth must be at least 32 "
             "MiB, 1,000 events or 50 of the others.",
    .why = "A leak costs little time at first, so short tests pass. Hours or days later, an "
           "allocation fails somewhere else in the program. Streams, graphs and modules take "
           "device memory too.",
    .fix =
        "Give each thing back when its step is over, or make it once and reuse it.\n"
        "In PyTorch, the line is the one at which the cache had to ask the driver for more. "
        "That is often in the forward pass, while the cause is a reference that keeps an "
        "earlier step's tensors alive. Look for outputs or losses that go into a list or a "
        "running total without `.item()` or `.detach()`.\n"
        "Tensors that get larger from step to step make the cache grow too, since it keeps the "
        "blocks that have become too small. It gives those back only when an allocation fails. Pad "
        "the tensors to one size, or set `PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True`.",
    .quiet =
        "The rule stays quiet about a cache that levels off or grows ever more slowly, about one "
        "buffer that is replaced by ever larger ones, and about things that the program gives back "
        "before it ends, such as the events of a benchmark. It does not follow CUDA arrays. It "
        "cannot see a leak inside memory that a framework has reserved at the start, as JAX does.",
    .example_glob = "cache.py:80",
};
