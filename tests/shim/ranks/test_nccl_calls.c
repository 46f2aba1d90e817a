#include "tests/support/jobs.h"

static json_t *row_of(json_t *report, const char *kind, long from_bytes)
{
    size_t i;
    json_t *row;
    json_array_foreach (at(report, "collectives"), i, row)
        if (strcmp(string_at(row, "kind"), kind) == 0 && number_at(row, "from_bytes") == from_bytes)
            return row;
    cr_assert_fail("no %s of %ld bytes", kind, from_bytes);
    return NULL;
}

Test(nccl_calls, are_counted_by_communicator_kind_and_size_with_their_time_and_line)
{
    json_t *report = FAKE_JOB("data=2 pipeline=2 steps=20");
    /* One of all ranks; one in each stage; and a send and a receive in each replica. */
    assert_size(report, "collectives", 1 + 2 + 4);
    json_t *row = row_of(report, "all-reduce", 4 << 20);
    assert_number(row, "members", 2);
    assert_number(row, "calls", 2L * 20);
    assert_number(row, "bytes", 2L * 20 * (4 << 20));
    cr_assert_float_eq((double)number_at(row, "shortest_ns"), 100e3 + (4 << 20) / 10.0, 10e3);
    assert_has(string_at(row, "site.place"), "ranks.py:");
    assert_number(row_of(report, "send", 1 << 20), "calls", 2L * 20 * 4);
}

Test(nccl_calls, a_recording_of_them_plays_to_the_same_counts)
{
    json_t *report = script_json(WITH_JOBS "WARPLINT_RECORD=1 job steps=10\n"
                                           "play $(ls r/* | grep -v '[.]json$' | head -1)");
    assert_number(row_of(report, "all-reduce", 4 << 20), "calls", 10);
}

Test(nccl_calls, kernels_whose_calls_were_not_seen_are_a_gap)
{
    struct outcome o =
        HOST("init", "kernel name=ncclDevKernel_AllReduce us=1000", "launch n=30", "devsync");
    cr_assert_eq(gap_count(&o, "unseen-collectives"), 30);
    cr_assert_gt(number_at(element_with(o.report, "time.busy", "name", "communication"), "ns"), 0);
}

Test(nccl_calls, a_program_that_looks_for_nccl_or_mpi_finds_none)
{
    assert_status(
        script(
            WITH_JOBS
            "LD_PRELOAD=$MPI_SHIM python3 -c 'import ctypes; here = ctypes.CDLL(None)\n"
            "assert hasattr(here, \"warplint_version\")\n"
            "assert not hasattr(here, \"ncclAllReduce\") and not hasattr(here, \"MPI_Barrier\")'"),
        0);
}

Test(nccl_calls, only_the_second_shim_exports_mpi_and_it_adds_nothing_else)
{
    struct outcome o =
        script(WITH_JOBS
               "names() { nm -D --defined-only $1 | cut -d' ' -f3; }\n"
               "diff <(names $SHIM) <(names $MPI_SHIM | grep -Ev '^MPI_[A-Za-z_]*@WARPLINT_1$')\n"
               "names $MPI_SHIM");
    assert_status(o, 0);
    assert_has(o.out, "MPI_Barrier@WARPLINT_1");
}

Test(nccl_calls, run_preloads_the_second_shim_on_request_and_never_both)
{
    struct outcome o =
        script(WITH_JOBS "warplint run --mpi -- warplint run -- printenv LD_PRELOAD");
    cr_assert_eq(occurrences(o.out, "libwarplint"), 1, "%s", o.out);
    assert_has(o.out, "libwarplint-mpi.so");
    o = script(WITH_JOBS "LD_PRELOAD=$SHIM warplint run --mpi -- true");
    assert_status(o, 2);
    assert_has(o.err, "take that out of LD_PRELOAD");
}

Test(nccl_calls, pass_on_while_warplint_is_off_or_times_nothing)
{
    assert_status(script(WITH_JOBS
                         "WARPLINT=0 job steps=3; [ ! -e r ]; WARPLINT_TIMING=0 job steps=3\n"
                         "warplint report --full r | grep -q '3 calls a rank, not timed'"),
                  0);
}

/* With no GPU it can only refuse, but its answers and its log show that it got the arguments. */
Test(nccl_calls, the_real_library_answers_as_without_the_shim)
{
#define CUDA "CUDA=$($TREE/env/find-cuda.sh)\n"
    skip_without("NCCL", CUDA "test -e $CUDA/include/nccl.h -a -e $CUDA/lib/libnccl.so");
    struct outcome o =
        script(WITH_JOBS CUDA
               "cc -I$CUDA/include $TREE/tests/hosts/nccl_refusals.c -L$CUDA/lib "
               "-Wl,-rpath,$CUDA/lib -lnccl -o app\n"
               "./app >plain; LD_DEBUG=bindings LD_PRELOAD=$SHIM ./app 2>bindings | diff plain -\n"
               "grep -c 'file ./app .* to .*libwarplint.so .*nccl' bindings");
    assert_status(o, 0);
    cr_assert_str_eq(o.out, "5\n");
}
