#include "analysis/merge/job/uneven.h"

#include "analysis/report/fields.h"

enum {
    FEWEST_SAMPLES = 6
};

/* What the ranks launched before one collective. */
struct round {
    double sum, least, most;
    size_t ranks, leader;
};

/* The stages of a pipeline differ in their work by design, so only like ranks are compared. */
static bool is_like(const struct jobs *jobs, const struct seat *seat, const struct seat *first)
{
    return member_count(seat->membership, NAME(work_level)) ==
               member_count(first->membership, NAME(work_level)) &&
           member_count(communication_of(jobs, seat->process), NAME(role)) ==
               member_count(communication_of(jobs, first->process), NAME(role));
}

static void add_rank(struct round *rounds, const struct seat *seat)
{
    const json_t *work = json_object_get(seat->membership, NAME(work));
    for (size_t i = 0; i < json_array_size(work) && i < WORK_SAMPLES; i++) {
        double blocks = json_number_value(json_array_get(work, i));
        rounds[i].leader = blocks > rounds[i].most ? seat->process : rounds[i].leader;
        rounds[i].most = blocks > rounds[i].most ? blocks : rounds[i].most;
        rounds[i].least = !rounds[i].ranks || blocks < rounds[i].least ? blocks : rounds[i].least;
        rounds[i].sum += blocks;
        rounds[i].ranks++;
    }
}

static double excess_of(const struct round *round)
{
    return round->most * (double)round->ranks / round->sum - 1;
}

static int evenest_first(const void *a, const void *b)
{
    return ORDER(excess_of(a), excess_of(b));
}

/* Whether a second rank leads in more than one of the uneven rounds. */
static bool has_changing_leader(const struct round *rounds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t others = 0;
        for (size_t k = 0; k < count; k++)
            others += rounds[k].leader != rounds[i].leader && excess_of(&rounds[k]) > 0;
        if (others < 2)
            return false;
    }
    return true;
}

/* The least that any rank launched is the weight, so one rank's own evaluation adds none. */
static const struct round *median_by_work(const struct round *rounds, size_t count)
{
    double half = 0;
    for (size_t i = 0; i < count; i++)
        half += rounds[i].least / 2;
    size_t i = 0;
    while (i + 1 < count && (half -= rounds[i].least) >= 0)
        i++;
    return &rounds[i];
}

/*
 * The median, since a rank that evaluates or saves by itself now and then makes no habit of it. It
 * goes by work, since little lies between some collectives, and that little is even.
 */
static double share_in(const struct jobs *jobs, const struct circle *circle)
{
    struct round rounds[WORK_SAMPLES] = {0};
    for (int i = 0; i < circle->seats.count; i++)
        if (is_like(jobs, &circle->seats.items[i], circle->seats.items))
            add_rank(rounds, &circle->seats.items[i]);
    size_t count = 0;
    for (size_t i = 0; i < WORK_SAMPLES; i++)
        if (rounds[i].ranks > 1 && rounds[i].sum > 0)
            rounds[count++] = rounds[i];
    qsort(rounds, count, sizeof(*rounds), evenest_first);
    return count >= FEWEST_SAMPLES && has_changing_leader(rounds, count)
               ? excess_of(median_by_work(rounds, count))
               : 0;
}

double uneven_share_of(const struct jobs *jobs, const struct job *job)
{
    double most = 0;
    for (int i = 0; i < job->circles.count; i++) {
        double share = share_in(jobs, job->circles.items[i]);
        most = share > most ? share : most;
    }
    return most;
}
