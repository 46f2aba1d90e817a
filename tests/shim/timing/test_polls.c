/* Polls of the streams: they see each kind of work, and never touch what is unsafe. */
#include "analysis/base/text.h"
#include "tests/support/harness.h"

static double busy_ms(const struct outcome *o, const char *path)
{
    return (double)number_at(at(o->report, path), "busy_ns") / 1e6;
}

/* The host sleeps throughout, so that only polls can tell. */
static void assert_seen_working(const char *launch)
{
    struct outcome o =
        HOST("init via=ptsz", "kernel us=400000", "stream s=% n=20", launch, "sleep us=900000");
    cr_assert_float_eq(busy_ms(&o, "time"), 400, 200, "%s", o.err);
}

Test(polls, see_a_side_stream)
{
    assert_seen_working("launch s=7");
}

Test(polls, see_a_per_thread_stream)
{
    assert_seen_working("launch");
}

Test(polls, keep_each_gpu_apart)
{
    struct outcome o =
        HOST("init", "kernel k=1 us=100000", "kernel k=2 us=600000", "retain c=1 device=1",
             "use c=0; launch k=1; use c=1; launch k=2; devsync");
    cr_assert_gt(busy_ms(&o, "time.gpus.1"), 2 * busy_ms(&o, "time.gpus.0"));
    assert_number(o.report, "time.gpus.1.device", 1);
}

/* The fake driver aborts on a query of a dead stream, and counts the captures that one has broken.
 */
Test(polls, leave_captures_and_destroyed_streams_alone)
{
    struct outcome o =
        HOST("init", "kernel us=50", "stream s=1",
             "launch s=1 n=20000; begin s=1; end s=1; drop; stream s=2; launch s=2; destroy s=2");
    cr_assert_gt(busy_ms(&o, "time"), 0);
}

Test(polls, time_in_a_capture_is_not_seen_and_says_so)
{
    struct outcome o = HOST("init", "kernel us=300000", "stream s=1", "stream s=2",
                            "launch s=2; begin s=1; sleep us=200000; end s=1; devsync");
    cr_assert_gt(gap_count(&o, "unseen-time"), 50);
}

Test(polls, a_driver_that_refuses_them_is_a_gap)
{
    struct outcome o =
        HOST_WITH("FAKE_FAIL=cuStreamQuery", "init", "kernel us=200000", "launch", "devsync");
    cr_assert_gt(gap_count(&o, "unseen-time"), 50);
}
