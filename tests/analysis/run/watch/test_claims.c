/* How a line's occurrences become turns, returns and losses. */
#include "analysis/run/watch/blame.h"
#include "tests/support/harness.h"

static struct run state;
static struct gpu_watch gpu = {.period = MILLISECOND};
static struct point now = {100 * SECOND, .configurations = 1};

static struct claim *claim_of(enum claim_kind kind)
{
    if (!state.profile.gpu_limit)
        profile_start_gpu(&state.profile, 0, now.at);
    return claim_at(&state.watch.claims, NULL, kind);
}

static void occur(struct claim *claim, int times, uint64_t after_ms, uint64_t kernels)
{
    for (int i = 0; i < times; i++) {
        now.at += after_ms * MILLISECOND;
        now.kernels += kernels;
        claim_occur(claim, tally_of(&state, claim), now, 7);
    }
}

static struct loop loop_up_to(const struct claim *claim, unsigned scale)
{
    note_activity(&state, &gpu, state.profile.gpus[0].sliced_until);
    state.account = run_account_from(&state, 0);
    return loop_of(account_of_claim(&state, claim), scale);
}

Test(claims, a_turn_counts_if_kernels_ran_in_it_and_none_was_new)
{
    struct claim *claim = claim_of(CLAIM_HOST);
    occur(claim, 3, 1, 0);
    cr_assert_eq(loop_up_to(claim, 3).turns.ns, 0);
    occur(claim, 10, 2, 3);
    occur(claim, 4, 1, 0);
    now.configurations++;
    occur(claim, 1, 2, 3);
    cr_assert_eq(reason_of(claim, IDLE_HOST).cause, IDLE_START_UP);
    struct turns turns = loop_up_to(claim, 3).turns;
    cr_assert(turns.returns == 10 && turns.kernels == 30 && turns.blocked_ns == 98);
    cr_assert_eq(turns.ns, 24 * MILLISECOND);
    cr_assert_eq(claim->first_at, 100 * SECOND + MILLISECOND);
}

Test(claims, a_pause_ends_a_run_of_returns_only_at_the_smaller_scales)
{
    struct claim *claim = claim_of(CLAIM_HOST);
    occur(claim, 11, 19, 1);
    occur(claim, 1, 21, 1);
    occur(claim, 6, 1, 1);
    occur(claim, 1, 501, 1);
    occur(claim, 1, 12001, 1);
    const uint64_t longest[SCALES] = {10, 17, 18, 19};
    for (unsigned scale = 0; scale < SCALES; scale++)
        cr_assert_eq(loop_up_to(claim, scale).longest.returns, longest[scale]);
    cr_assert_eq(loop_up_to(claim, 0).turns.returns, 16);
    cr_assert_eq(reason_of(claim, IDLE_HOST).scale, 3);
}

/* Otherwise the short turns would be given the losses of the long ones, and seem all loss. */
Test(claims, a_line_that_comes_twice_in_a_turn_loses_at_that_turns_scale)
{
    struct claim *claim = claim_of(CLAIM_HOST);
    occur(claim, 1, 1, 1);
    for (int turn = 0; turn < 20; turn++) {
        occur(claim, 1, turn < 10 ? 21 : 19, 1);
        occur(claim, 1, 0, 0);
        blame(&state, &gpu, claim, IDLE_HOST, 8 * MILLISECOND, 1);
    }
    cr_assert_eq(loop_up_to(claim, 0).turns.ns, 190 * MILLISECOND);
    cr_assert_eq(loop_up_to(claim, 0).loss.ns, 80 * MILLISECOND);
    cr_assert_eq(loop_up_to(claim, 1).loss.ns, 160 * MILLISECOND);
}

Test(claims, the_time_between_two_polls_is_no_pause)
{
    struct claim *claim = claim_of(CLAIM_LAUNCHES);
    now.slot_ns = 40 * MILLISECOND;
    occur(claim, 11, 79, 1);
    cr_assert_eq(loop_up_to(claim, 0).longest.returns, 10);
}

/* As in generation, which meets a new kernel whenever its text has doubled, while polls slow down.
 */
Test(claims, a_streak_of_few_polls_can_be_the_longest)
{
    struct claim *claim = claim_of(CLAIM_LAUNCHES);
    occur(claim, 101, 1, 10);
    now.configurations++;
    occur(claim, 21, 16, 160);
    struct turn_streak longest = loop_up_to(claim, 0).longest;
    cr_assert_eq(longest.returns, 100);
    cr_assert_eq(longest.ns, 320 * MILLISECOND);
    cr_assert_eq(longest.kernels, 3200);
}

Test(claims, the_largest_loss_is_that_of_one_turn)
{
    struct claim *claim = claim_of(CLAIM_HOST);
    occur(claim, 1, 1, 1);
    for (uint64_t turn = 0; turn < 10; turn++) {
        occur(claim, 1, 1, 1);
        blame(&state, &gpu, claim, IDLE_HOST, 10 * MILLISECOND, 1);
        blame(&state, &gpu, claim, IDLE_HOST, (turn == 4 ? 30 : 10) * MILLISECOND, 1);
    }
    cr_assert_eq(loop_up_to(claim, 3).largest_loss_ns, 40 * MILLISECOND);
    cr_assert_eq(loop_up_to(claim, 3).loss.ns, 220 * MILLISECOND);
}

Test(claims, a_wait_takes_no_more_than_it_blocked_and_only_while_the_host_could_lead)
{
    struct claim *claim = claim_of(CLAIM_WAIT);
    occur(claim, 10, 1, 1);
    add_lead(&state, &gpu, claim, 30 * MILLISECOND, true);
    cr_assert_eq(blame_waits(&state, &gpu, 20 * MILLISECOND, 1), 0);
    cr_assert_eq(blame_waits(&state, &gpu, 20 * MILLISECOND, 1), 10 * MILLISECOND);
    for (int i = 0; i < 100; i++)
        add_lead(&state, &gpu, claim, MILLISECOND, true);
    cr_assert_eq(blame_waits(&state, &gpu, 20 * MILLISECOND, 1), 12 * MILLISECOND);
    add_lead(&state, &gpu, claim, 30 * MILLISECOND, true);
    state.launches += QUEUE_DEPTH + 1;
    cr_assert_eq(blame_waits(&state, &gpu, MILLISECOND, 1), MILLISECOND);
}

static struct claim *looping_wait(int line, bool is_the_users)
{
    static struct site sites[8];
    claim_of(CLAIM_HOST);
    sites[line].place = (struct place){"call", .frames = {{"app"}}, 1, "app.py", line};
    struct claim *claim = claim_at(&state.watch.claims, &sites[line], CLAIM_WAIT);
    claim->is_the_users = is_the_users;
    occur(claim, 10, 1, 1);
    return claim;
}

#define assert_lost(claim, ms) cr_assert_eq(loop_up_to(claim, 3).loss.ns, (ms)*MILLISECOND)

Test(claims, only_a_librarys_wait_for_all_of_the_work_ends_the_leads_before_it)
{
    struct claim *own = looping_wait(1, true);
    struct claim *librarys = looping_wait(2, false);
    add_lead(&state, &gpu, own, 30 * MILLISECOND, true);
    add_lead(&state, &gpu, librarys, MILLISECOND, false);
    blame_waits(&state, &gpu, 11 * MILLISECOND, 1);
    assert_lost(own, 10);
    cr_assert_null(own->next_wait);
    add_lead(&state, &gpu, librarys, MILLISECOND, true);
    blame_waits(&state, &gpu, 11 * MILLISECOND, 1);
    assert_lost(own, 10);
    assert_lost(librarys, 2);
}

Test(claims, the_latest_wait_takes_first_and_the_one_before_learns_of_it)
{
    struct claim *first = looping_wait(1, true);
    struct claim *second = looping_wait(2, true);
    add_lead(&state, &gpu, first, 30 * MILLISECOND, true);
    add_lead(&state, &gpu, second, 4 * MILLISECOND, true);
    blame_waits(&state, &gpu, 10 * MILLISECOND, 1);
    assert_lost(second, 4);
    assert_lost(first, 6);
    cr_assert_eq(first->next_wait, second->site);
    cr_assert_eq(account_of_claim(&state, first)->tally.past_next_ns, 6 * MILLISECOND);
    cr_assert_eq(account_of_claim(&state, second)->tally.past_next_ns, 0);
    cr_assert_eq(loop_up_to(first, 3).largest_loss_ns, 6 * MILLISECOND);
}

Test(claims, a_short_gap_goes_to_small_copies_then_to_waits_and_then_to_the_launches)
{
    struct claim *wait = looping_wait(1, true);
    occur(gpu.copier = claim_of(CLAIM_COPIES), 3, 1, 1);
    gpu.copy_share = 0.25;
    for (int i = 0; i < 3; i++) {
        state.launches++;
        add_lead(&state, &gpu, wait, 2 * MILLISECOND, true);
        blame_short_gap(&state, &gpu, now.at += MILLISECOND, 8 * MILLISECOND, 1);
    }
    assert_lost(gpu.copier, 6);
    assert_lost(wait, 6);
    assert_lost(state.watch.claims.launches, 8);
    cr_assert_eq(loop_up_to(state.watch.claims.launches, 3).largest_loss_ns, 4 * MILLISECOND);
    cr_assert_eq(state.account.gpus[0]->sum.idle_ns[IDLE_LAUNCHES], 14 * MILLISECOND);
    cr_assert_eq(gpu.polled.hurried_ns, 14 * MILLISECOND);
    cr_assert_eq(gpu.polled.worked_ns, 20 * MILLISECOND);
}

Test(claims, what_start_up_would_save_is_no_gain)
{
    struct claim *claim = claim_of(CLAIM_COPIES);
    occur(claim, 1, 1, 1);
    count_busy(&state, &gpu, SLICE_BUSY, 20 * MILLISECOND);
    count_saving(&state, &gpu, claim, MILLISECOND, 1);
    occur(claim, 1, 1, 1);
    count_saving(&state, &gpu, claim, 2 * MILLISECOND, 1);
    assert_lost(claim, 2);
    cr_assert_eq(loop_up_to(claim, 3).largest_loss_ns, 2 * MILLISECOND);
}

Test(claims, each_kind_has_its_cause)
{
    const enum idle_cause causes[CLAIM_KINDS] = {IDLE_WAITS,    IDLE_HOST,     IDLE_CALLS,
                                                 IDLE_CALLS,    IDLE_CALLS,    IDLE_HOST,
                                                 IDLE_LAUNCHES, IDLE_LAUNCHES, IDLE_HOST};
    for (enum claim_kind kind = 0; kind < CLAIM_KINDS; kind++)
        cr_assert_eq(cause_of(claim_of(kind)), causes[kind]);
}
