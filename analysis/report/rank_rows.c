#include "analysis/report/rank_rows.h"

#include "analysis/run/kernels/step.h"

bool is_a_rank(const struct run *run, const struct process *process)
{
    return !run->account.from &&
           (has_communicated(run) || (process->rank >= 0 && run->account.gpu_limit));
}

/* Copies are not timed, so they count as neither. Busy time that nothing explains is NCCL's. */
struct pace_of_rank pace_of_rank(const struct run *run)
{
    const struct communication *all = &run->communication;
    struct totals totals = totals_of_run(&run->account);
    /* Another process's turn on the GPU makes a rank's kernels longer, and is not its host's. */
    uint64_t others_ns = totals.idle[IDLE_OTHERS];
    uint64_t taken_ns = totals.busy_ns + others_ns + totals.idle[IDLE_COLLECTIVES];
    /* Other single pauses are start-up already, and one sleep makes no straggler either. */
    uint64_t excused_ns = totals.idle[IDLE_UNSEEN] + run->watch.longest_sleep_ns;
    struct pace_of_rank pace = {
        .steady_ns = steady_ns(&totals),
        .steps = step_of_run(run).count,
        .compute_ns = totals.busy[BUSY_KERNELS] + totals.busy[BUSY_GRAPHS] + others_ns,
        .host_ns = between(taken_ns + excused_ns, steady_ns(&totals)),
        .exposed_ns = exposed_ns(&totals) + (all->launches ? totals.busy[BUSY_OTHER] : 0),
        .is_untimed = all->untimed_launches || all->graph_launches > all->launches,
    };
    if (pace.is_untimed) {
        pace.compute_ns = 0;
        pace.exposed_ns = taken_ns;
    }
    return pace;
}

/* Sizes are left out, since those of one rank may follow its data. */
uint64_t role_of_rank(const struct communication *all)
{
    uint64_t role = 0;
    for (size_t i = 0; i < all->group_count; i++) {
        const struct membership *group = all->groups[i];
        uint64_t kinds = 0;
        for (size_t k = 0; k < all->count; k++)
            kinds |= (uint64_t)(all->rows[k]->group == group) << all->rows[k]->kind;
        role += hash_mix(hash_mix(kinds) ^ (uint64_t)group->communicator->size);
    }
    return role;
}

bool is_hung(const struct run *run)
{
    const struct stream *stream = run->streams.live;
    while (stream && !stream->is_hung)
        stream = stream->hh.next;
    return stream;
}

struct long_words letters_of(const struct membership *group)
{
    struct long_words words = {""};
    uint64_t count = shorter(group->calls, LATEST_CALLS);
    for (uint64_t i = 0; i < count; i++)
        words.s[i] = group->latest[(group->calls - count + i) % LATEST_CALLS];
    return words;
}

struct long_words words_of_stack(const struct stack *stack)
{
    struct long_words words;
    struct text text = TEXT_IN(words.s);
    add_stack_words(&text, stack);
    return words;
}
