/* Windows with exact end times, where the live scenarios have only the clock. */
#include <criterion/criterion.h>

#include "analysis/pipeline/pipeline.h"

#define MS UINT64_C(1000000)

static struct gpu gpu;
static struct catalog catalog;
static struct linter linter;
static struct work_end work_ends[WINDOW_MARKERS];
static uint16_t markers;

static void start(void)
{
    gpu_from_arch("sm_90", &gpu);
    gpu.sm_count = 132;
    linter_start(&linter, &(struct run_setup){1, 1, .timing = true}, &(struct rule_options){0});
    linter_add_event(&linter, &(struct event){.kind = EVENT_CONTEXT_START, .gpu = &gpu}, 0);
    for (uintptr_t stream = 8; stream <= 16; stream += 8)
        linter_add_event(
            &linter,
            &(struct event){.kind = EVENT_STREAM_CREATE, .stream = {stream, .non_blocking = true}},
            0);
}

TestSuite(window, .init = start);

/* Times are in milliseconds after the first second. */
static void launch(const char *name, uintptr_t stream, double at, double running_at, double done_at)
{
    struct kernel *kernel = catalog_kernel(&catalog, name, &gpu, &(struct kernel_facts){32}, NULL);
    struct launch_config config = {{64, 1, 1}, .carveout = -1, .driver_blocks_per_sm = -1};
    work_ends[markers++] =
        (struct work_end){(uint64_t)((1000 + running_at) * MS), (uint64_t)((1000 + done_at) * MS)};
    linter_add_event(
        &linter,
        &(struct event){(uint64_t)((1000 + at) * MS),
                        .launch = {stream, catalog_configuration(&catalog, kernel, &config, NULL),
                                   grid_pack((struct dim){1, 1, 1})},
                        EVENT_LAUNCH, .marker = markers},
        0);
}

static enum severity verdict(void)
{
    linter_end_window(&linter, work_ends);
    linter_judge(&linter, 2000 * MS, true);
    for (const struct table_row *row = linter.findings.rows; row; row = row->hh.next)
        if (strcmp(row->finding.rule->name, "queue-oversubscription") == 0)
            return row->finding.severity;
    return SEVERITY_NONE;
}

static void issue_held_work(void)
{
    launch("k", 8, 0, 10, 10.1);
    launch("k", 8, 0.01, 20, 20.1);
    launch("k", 16, 0.02, 20, 20.1);
    launch("k", 16, 0.03, 30, 30.1);
}

Test(window, a_blocker_that_was_seen_running_convicts)
{
    issue_held_work();
    cr_assert_eq(verdict(), SEVERITY_WARNING);
    cr_assert_float_eq((double)linter.run.window.holds[0].ns, 10.0 * MS, 0.1 * MS);
}

Test(window, late_polls_invent_no_wait)
{
    launch("k", 8, 0, 0, 30);
    launch("k", 8, 0.01, 0, 30);
    launch("k", 16, 0.02, 0, 30);
    cr_assert_neq(verdict(), SEVERITY_WARNING);
}

Test(window, work_that_ended_before_its_supposed_blocker_was_not_held)
{
    launch("k", 8, 0, 10, 10.1);
    launch("k", 8, 0.01, 20, 20.1);
    launch("k", 16, 0.02, 5, 5.1);
    cr_assert_neq(verdict(), SEVERITY_WARNING);
}

Test(window, a_first_launch_that_waited_to_be_loaded_does_not_hide_the_saving)
{
    issue_held_work();
    launch("new", 8, 30.5, 30.6, 30.7);
    cr_assert_eq(verdict(), SEVERITY_WARNING);
}

Test(window, a_host_that_was_the_slower_anyway_does)
{
    issue_held_work();
    launch("k", 8, 30.5, 30.6, 30.7);
    cr_assert_eq(verdict(), SEVERITY_NOTE);
}

/* As the shim tells of it: the work, and then the wait, both stamped at the call's return. */
static enum severity verdict_after_copy(uint8_t wait, double from, double until)
{
    uint64_t time = (uint64_t)((1000 + until) * MS);
    issue_held_work();
    work_ends[markers++] = (struct work_end){0, time + MS / 10};
    linter_add_event(
        &linter, &(struct event){time, .work = {8, OP_COPY_OUT}, EVENT_WORK, .marker = markers}, 0);
    linter_add_event(
        &linter,
        &(struct event){time, .wait = {{8}, .duration = (uint64_t)((until - from) * MS)}, wait}, 0);
    return verdict();
}

Test(window, a_blocking_copy_that_waited_for_the_results_does_not_hide_the_saving)
{
    cr_assert_eq(verdict_after_copy(EVENT_BLOCKING_COPY, 0.1, 30.5), SEVERITY_WARNING);
}

Test(window, nor_does_a_pageable_one)
{
    cr_assert_eq(verdict_after_copy(EVENT_PAGEABLE_COPY, 0.1, 30.5), SEVERITY_WARNING);
}

Test(window, a_copy_that_went_on_long_after_the_gpu_had_finished_does)
{
    cr_assert_eq(verdict_after_copy(EVENT_BLOCKING_COPY, 0.1, 60), SEVERITY_NOTE);
}

Test(window, a_memset_that_blocked_is_taken_as_a_copy_is)
{
    cr_assert_eq(verdict_after_copy(EVENT_BLOCKING_FILL, 0.1, 30.5), SEVERITY_WARNING);
}

static void issue_unmodelled(uintptr_t stream, uintptr_t reach, double at)
{
    linter_add_event(&linter,
                     &(struct event){(uint64_t)((1000 + at) * MS),
                                     .work = {stream, OP_WAIT, .cuda_event = reach}, EVENT_WORK},
                     0);
}

static void wait_before_the_window(uint8_t kind, uintptr_t stream)
{
    linter_add_event(&linter, &(struct event){999 * MS, .wait = {{stream}}, kind}, 0);
}

Test(window, a_wait_that_unmodelled_work_may_explain_is_a_gap_and_no_finding)
{
    launch("k", 8, 0, 10, 10.1);
    launch("k", 8, 0.01, 20, 20.1);
    issue_unmodelled(16, UNMODELLED_IN_STREAM, 0.015);
    launch("k", 16, 0.02, 20, 20.1);
    launch("k", 16, 0.03, 30, 30.1);
    cr_assert_neq(verdict(), SEVERITY_WARNING);
    cr_assert_eq(linter.run.gaps[GAP_UNJUDGED_WINDOWS], 1);
    cr_assert_eq(linter.run.window.hold_count, 0);
}

Test(window, what_came_before_unmodelled_work_is_judged)
{
    issue_held_work();
    issue_unmodelled(16, UNMODELLED_IN_STREAM, 0.04);
    cr_assert_eq(verdict(), SEVERITY_WARNING);
    cr_assert_eq(linter.run.gaps[GAP_UNJUDGED_WINDOWS], 0);
}

Test(window, unmodelled_work_before_a_window_spoils_that_one_alone)
{
    issue_unmodelled(16, UNMODELLED_IN_STREAM, -2);
    wait_before_the_window(EVENT_STREAM_SYNC, 8);
    issue_held_work();
    cr_assert_neq(verdict(), SEVERITY_WARNING);
    markers = 0;
    linter.run.window.generation = 0;
    issue_held_work();
    cr_assert_eq(verdict(), SEVERITY_WARNING);
}

Test(window, unless_the_host_has_waited_for_it)
{
    issue_unmodelled(8, UNMODELLED_IN_CONTEXT, -3);
    wait_before_the_window(EVENT_DEVICE_SYNC, 0);
    issue_unmodelled(16, UNMODELLED_IN_STREAM, -2);
    wait_before_the_window(EVENT_STREAM_SYNC, 16);
    issue_held_work();
    cr_assert_eq(verdict(), SEVERITY_WARNING);
}

static void tell_of_stream(uint8_t kind, uintptr_t stream)
{
    linter_add_event(&linter,
                     &(struct event){.kind = kind, .stream = {stream, .non_blocking = true}}, 0);
}

/* As a new window sees it. */
static void hold_once(uintptr_t first, uintptr_t second, double at, double ms)
{
    linter.run.window.generation = markers = 0;
    launch("k", first, at, at + ms, at + ms + 0.1);
    launch("k", first, at + 0.01, at + 2 * ms, at + 2 * ms + 0.1);
    launch("k", second, at + 0.02, at + 2 * ms, at + 2 * ms + 0.1);
    linter_end_window(&linter, work_ends);
}

static bool has_hold_of(uint64_t stream)
{
    for (size_t i = 0; i < linter.run.window.hold_count; i++)
        if (linter.run.window.holds[i].stream == stream)
            return true;
    return false;
}

Test(window, holds_of_destroyed_streams_make_way)
{
    for (int i = 0; i < MAX_HOLDS; i++) {
        tell_of_stream(EVENT_STREAM_CREATE, 24);
        hold_once(8, 24, i * 100, 10);
        tell_of_stream(EVENT_STREAM_DESTROY, 24);
    }
    cr_assert_eq(linter.run.window.hold_count, MAX_HOLDS);
    hold_once(8, 16, MAX_HOLDS * 100, 5);
    cr_assert(has_hold_of(2));
}

Test(window, a_full_table_of_holds_keeps_the_longest)
{
    for (unsigned i = 0; i < MAX_HOLDS + 2; i++) {
        tell_of_stream(EVENT_STREAM_CREATE, 24 + 8 * i);
        hold_once(8, 24 + 8 * i, i * 100, i < MAX_HOLDS ? 10 : i == MAX_HOLDS ? 20 : 5);
    }
    cr_assert(has_hold_of(3 + MAX_HOLDS));
    cr_assert_not(has_hold_of(3 + MAX_HOLDS + 1));
}
