#include "analysis/time/timings.h"

/* The host's own delays make a kernel look as long as this, but hardly ever twice in three. */
#define NOISE_NS 100e3
/* Shorter kernels are lost in the events' own cost, and more samples would not help. */
#define TINY_NS 10e3
/* A sample costs about 5 us, so at one for this much GPU time it stays under 0.5%. */
#define NS_A_SAMPLE 1e6
#define NS_A_TINY_SAMPLE 16e6
#define WANTED_ERROR 0.05
#define MOST_GROWTH 100

/* While the number of launches grows by a factor of e. */
enum {
    TINY_SAMPLES = 3,
    STEADY_SAMPLES = 16,
    MOST_SAMPLES = 200,
};

static double clamp(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

double median_of_latest(float latest[2], double ns)
{
    double a = latest[0];
    double b = latest[1];
    latest[1] = latest[0];
    latest[0] = (float)ns;
    return a > 0 ? clamp(ns, a < b ? a : b, a < b ? b : a) : ns;
}

static void extend(struct timings *timings, uint64_t launch, double ns)
{
    double unseen = (double)between(timings->last_launch + 1, launch);
    double change = ns - timings->last_ns;
    timings->settled_ns += unseen * (ns - change / 2) + (launch > timings->last_launch ? ns : 0);
    timings->variance += unseen * unseen * change * change / 4;
    timings->spread += (change * change / 2 - timings->spread) / 8;
    timings->recent_ns += (ns - timings->recent_ns) / 2;
    timings->last_launch = longer(timings->last_launch, launch);
    timings->last_ns = ns;
    timings->count++;
}

double timings_add(struct timings *timings, uint64_t launch, uint64_t ns, enum sample_kind kind)
{
    double believed = (double)ns;
    if (kind == SAMPLE_WEAK && timings->count)
        return 0;
    if (kind == SAMPLE_NOISY && believed < NOISE_NS)
        believed = median_of_latest(timings->noisy_ns, believed);
    if (!timings->count || timings->is_weak) {
        timings->count = timings->last_launch = 0;
        timings->settled_ns = 0;
        timings->last_ns = timings->recent_ns = believed;
    }
    timings->is_weak = kind == SAMPLE_WEAK;
    extend(timings, launch, believed);
    return believed;
}

double timings_total_ns(const struct timings *timings, uint64_t launches)
{
    return timings->settled_ns +
           (double)between(timings->last_launch, launches) * timings->recent_ns;
}

/* The launches since the last sample are taken to be like it, but one that has been slowing down
 * may have slowed down as much again. */
double timings_variance(const struct timings *timings, uint64_t launches)
{
    double unseen = (double)between(timings->last_launch, launches);
    double growth = timings->settled_ns > 0
                        ? timings->last_ns * (double)timings->last_launch / timings->settled_ns
                        : 1;
    double doubt_ns = timings->recent_ns * clamp(growth, 1, MOST_GROWTH);
    return timings->variance + unseen * unseen * (timings->spread + doubt_ns * doubt_ns);
}

static double wanted_samples(const struct timings *timings)
{
    double error = timings->recent_ns * WANTED_ERROR;

    if (timings->recent_ns < TINY_NS)
        return TINY_SAMPLES;
    return clamp(timings->spread / (error * error), STEADY_SAMPLES, MOST_SAMPLES);
}

static double greater(double a, double b)
{
    return a > b ? a : b;
}

unsigned timings_next_gap(const struct timings *timings, uint64_t launches, double matters_from_ns)
{
    double total_ns = timings_total_ns(timings, launches);
    double period = timings->recent_ns < TINY_NS ? NS_A_TINY_SAMPLE : NS_A_SAMPLE;
    double by_time = greater(total_ns / MOST_SAMPLES, period) / timings->recent_ns;
    double by_count = (double)launches / wanted_samples(timings);
    double until_it_matters =
        clamp(matters_from_ns - total_ns, 0, NS_A_TINY_SAMPLE) / timings->recent_ns;
    return (unsigned)clamp(greater(by_time < by_count ? by_time : by_count, until_it_matters), 1,
                           LONGEST_SAMPLE_GAP);
}
