#include "analysis/time/bins.h"

static void widen(struct bins *bins)
{
    for (unsigned long i = 0; i < BINS; i++)
        bins->ns[i] = i < BINS / 2 ? bins->ns[2 * i] + bins->ns[2 * i + 1] : 0;
    bins->doublings++;
}

void bins_add(struct bins *bins, uint64_t from, uint64_t to, uint64_t ns)
{
    while (to > BINS * bin_width(bins))
        widen(bins);
    for (uint64_t at = from, end; at < to; at = end) {
        uint64_t bin = at / bin_width(bins);
        end = shorter((bin + 1) * bin_width(bins), to);
        bins->ns[bin] += scaled(ns, share_of(end - at, to - from));
    }
}

uint64_t bins_between(const struct bins *bins, uint64_t from, uint64_t to)
{
    uint64_t width = bin_width(bins);
    uint64_t ns = 0;
    for (uint64_t bin = from / width; bin < BINS && bin * width < to; bin++) {
        uint64_t overlap = between(longer(from, bin * width), shorter(to, (bin + 1) * width));
        ns += scaled(bins->ns[bin], share_of(overlap, width));
    }
    return ns;
}
