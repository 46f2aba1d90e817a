#include "analysis/merge/job/cases.h"

#include "analysis/merge/job/uneven.h"
#include "analysis/report/fields.h"

/* Over two years, and far from any overflow in a sum over a job's ranks. */
#define LONGEST_RUN (UINT64_C(1) << 56)

static uint64_t time_in(const json_t *object, const char *key)
{
    return shorter(member_count(object, key), LONGEST_RUN);
}

static enum host_cause cause_in(const json_t *row)
{
    for (enum host_cause cause = 0; cause < HOST_CAUSE_COUNT; cause++)
        if (strcmp(member_string(row, NAME(cause)), name_of_cause(cause)) == 0)
            return cause;
    return CAUSE_CODE;
}

enum collective_kind kind_of_collective(const json_t *row)
{
    enum collective_kind kind = 0;
    while (kind < COLLECTIVE_KIND_COUNT &&
           strcmp(member_string(row, NAME(kind)), collective_info(kind)->name) != 0)
        kind++;
    return kind;
}

static void read_lines(struct job_rank *rank, const json_t *all)
{
    for (size_t i = 0; i < KEPT_DELAYS; i++) {
        const json_t *row = json_array_get(json_object_get(all, NAME(delays)), i);
        rank->delays[i] = (struct job_delay){member_count(row, NAME(id)), time_in(row, NAME(ns)),
                                             cause_in(row), json_object_get(row, NAME(site))};
    }
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(all, NAME(pauses)), i, row) {
        struct job_pauses *pauses = &rank->pauses[cause_in(row)];
        *pauses = (struct job_pauses){member_count(row, NAME(count)), time_in(row, NAME(ns)),
                                      .place = json_object_get(row, NAME(site))};
        for (size_t k = 0; k < KEPT_PAUSES; k++)
            pauses->after[k] =
                (uint64_t)json_integer_value(json_array_get(json_object_get(row, NAME(after)), k));
    }
}

static void read_rank(struct job_rank *rank, const json_t *process, const json_t *all)
{
    const json_t *speed = json_object_get(all, NAME(speed));
    *rank = (struct job_rank){
        .rank = member_known(process, NAME(rank)) ? member_int(process, NAME(rank)) : -1,
        .pid = member_int(process, NAME(pid)),
        .host = member_string(process, NAME(host)),
        .steady_ns = time_in(all, NAME(steady_ns)),
        .steps = member_count(all, NAME(steps)),
        .blocks = member_count(all, NAME(blocks)),
        .role = member_count(all, NAME(role)),
        .compute_ns = time_in(all, NAME(compute_ns)),
        .host_ns = time_in(all, NAME(host_ns)),
        .exposed_ns = time_in(all, NAME(exposed_ns)),
        .is_untimed = json_is_true(json_object_get(all, NAME(untimed))),
        .waits_at = json_object_get(json_object_get(all, NAME(wait)), NAME(site)),
        .bus = member_string(speed, NAME(bus)),
        .megahertz = member_count(speed, NAME(megahertz)),
        .held_by_power = member_fraction(speed, NAME(held_by_power)),
        .held_by_heat = member_fraction(speed, NAME(held_by_heat)),
    };
    read_lines(rank, all);
}

/* If some ranks cannot tell their work from their waits, the others must be read in the same way.
 */
static void level_timing(struct job_case *job)
{
    bool is_untimed = false;
    for (size_t i = 0; i < job->count; i++)
        is_untimed |= job->ranks[i].is_untimed;
    for (struct job_rank *rank = job->ranks; is_untimed && rank < job->ranks + job->count; rank++) {
        rank->exposed_ns += rank->compute_ns;
        rank->compute_ns = 0;
    }
}

static void shorten(struct job_rank *rank, uint64_t steady_ns)
{
    double factor = (double)steady_ns / (double)rank->steady_ns;
    uint64_t *figures[] = {&rank->steps, &rank->blocks, &rank->compute_ns, &rank->host_ns,
                           &rank->exposed_ns};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        *figures[i] = scaled(*figures[i], factor);
    for (size_t i = 0; i < KEPT_DELAYS; i++)
        rank->delays[i].ns = scaled(rank->delays[i].ns, factor);
    rank->steady_ns = steady_ns;
}

/* Ranks that have not ended wrote their reports at different moments. All are cut to the shortest.
 */
static void level_lengths(struct job_case *job, const json_t *processes)
{
    bool is_complete = true;
    uint64_t steady_ns = UINT64_MAX;
    for (const struct job_rank *rank = job->ranks; rank < job->ranks + job->count; rank++) {
        is_complete &=
            json_is_true(json_object_get(json_array_get(processes, rank->process), NAME(complete)));
        steady_ns = shorter(steady_ns, rank->steady_ns);
    }
    for (size_t i = 0; !is_complete && i < job->count; i++)
        shorten(&job->ranks[i], steady_ns);
}

static const char *host_at(const struct jobs *jobs, const struct seat *seat)
{
    return member_string(json_array_get(jobs->processes, seat->process), NAME(host));
}

static bool spans_hosts(const struct jobs *jobs, const struct circle *circle)
{
    for (int i = 1; i < circle->seats.count; i++)
        if (strcmp(host_at(jobs, &circle->seats.items[i]), host_at(jobs, circle->seats.items)) != 0)
            return true;
    return false;
}

/* NULL unless it has cost the communicator a faster path. */
static const char *socket_setting_of(const struct jobs *jobs, const struct circle *circle)
{
    const json_t *membership = circle ? circle->seats.items->membership : NULL;
    const char *setting = member_string(membership, NAME(socket_setting));
    bool has_rdma = json_is_true(json_object_get(membership, NAME(has_rdma)));
    if (!circle || !*setting)
        return NULL;
    bool is_within_host = strcmp(setting, SOCKETS_WITHIN_HOST) == 0;
    return (spans_hosts(jobs, circle) ? has_rdma && !is_within_host : is_within_host) ? setting
                                                                                      : NULL;
}

static struct job_collective read_collective(const json_t *row)
{
    uint64_t ns = time_in(row, NAME(gpu_ns));
    double transfer_ns = member_real(row, NAME(launches)) * member_real(row, NAME(shortest_ns));
    return (struct job_collective){kind_of_collective(row),
                                   member_count(row, NAME(members)),
                                   member_count(row, NAME(calls)),
                                   member_count(row, NAME(bytes)),
                                   member_count(row, NAME(in_a_row)),
                                   member_count(row, NAME(passes)),
                                   member_count(row, NAME(repeated_passes)),
                                   ns,
                                   transfer_ns < (double)ns ? (uint64_t)transfer_ns : ns,
                                   .place = json_object_get(row, NAME(site))};
}

static void read_collectives(struct job_case *job, const struct jobs *jobs, const json_t *rows)
{
    struct job_collective *read = ZEROED(struct job_collective, json_array_size(rows) + 1);
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        const char *setting =
            socket_setting_of(jobs, circle_with_id(jobs, member_count(row, NAME(communicator))));
        read[i] = read_collective(row);
        read[i].is_on_sockets = setting;
        job->socket_setting = setting ? setting : job->socket_setting;
    }
    job->collectives = read;
    job->collective_count = json_array_size(rows);
}

struct job_case case_of_job(const struct jobs *jobs, const struct job *job, const json_t *rows)
{
    struct job_case read = {ZEROED(struct job_rank, job->members.count)};
    for (int i = 0; i < job->members.count; i++) {
        size_t index = job->members.items[i];
        const json_t *all = communication_of(jobs, index);
        if (!member_count(all, NAME(steady_ns)))
            continue;
        read_rank(&read.ranks[read.count], json_array_get(jobs->processes, index), all);
        read.ranks[read.count++].process = index;
        read.least_gain = (member_known(all, NAME(least_gain_percent))
                               ? member_real(all, NAME(least_gain_percent))
                               : SHARED_THRESHOLD(NULL, GAIN)) /
                          100;
    }
    level_timing(&read);
    level_lengths(&read, jobs->processes);
    read_collectives(&read, jobs, rows);
    read.uneven_share = uneven_share_of(jobs, job);
    return read;
}

void case_free(struct job_case *job)
{
    free(job->ranks);
    free((void *)job->collectives);
}
