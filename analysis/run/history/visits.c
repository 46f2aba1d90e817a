#include "analysis/run/history/visits.h"

#include <stdbool.h>
#include <string.h>

static void join(struct visit *into, const struct visit *later)
{
    into->last_at = longer(into->last_at, later->last_at);
    into->wall_ns += later->wall_ns;
    into->busy_ns += later->busy_ns;
    into->count += later->count;
}

static uint64_t stretch_of(const struct visits *visits, const struct visit *visit)
{
    return between(visits->rows[0].first_at, visit->first_at) / MILLISECOND >> visits->doublings;
}

/* Among the first `count` rows; NULL if its range has no visit in its stretch yet. */
static struct visit *partner_of(struct visits *visits, size_t count, const struct visit *visit)
{
    while (count-- && stretch_of(visits, &visits->rows[count]) == stretch_of(visits, visit))
        if (visits->rows[count].range == visit->range)
            return &visits->rows[count];
    return NULL;
}

/* Returns how many the first `count` rows have become. */
static size_t join_within_stretches(struct visits *visits, size_t count)
{
    size_t kept = 0;
    for (const struct visit *visit = visits->rows; visit < visits->rows + count; visit++) {
        struct visit *partner = partner_of(visits, kept, visit);
        if (partner)
            join(partner, visit);
        else
            visits->rows[kept++] = *visit;
    }
    return kept;
}

static void make_room(struct visits *visits)
{
    size_t older = MAX_VISITS - EXACT_VISITS;
    size_t kept = older;
    while ((kept = join_within_stretches(visits, kept)) > JOINED_VISITS)
        visits->doublings++;
    memmove(visits->rows + kept, visits->rows + older, EXACT_VISITS * sizeof(*visits->rows));
    visits->count = kept + EXACT_VISITS;
}

void visits_add(struct visits *visits, uint32_t range, uint64_t from, uint64_t to, uint64_t busy_ns)
{
    struct visit *latest = visits->count ? &visits->rows[visits->count - 1] : NULL;
    bool goes_on = latest && latest->range == range && latest->last_at >= from;
    struct visit visit = {from, to, between(from, to), busy_ns, range, !goes_on};
    if (goes_on) {
        join(latest, &visit);
    } else if (visit.wall_ns) {
        if (visits->count == MAX_VISITS)
            make_room(visits);
        visits->rows[visits->count++] = visit;
    }
}
