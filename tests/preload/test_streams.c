/* The stream rules, live on the fake driver's queues. */
#include "tests/preload/harness.h"

#define NINE_STREAMS "init", "kernel us=20000", "stream s=% n=9"
#define THIN " grid=1 block=1"
#define STREAM_BY_STREAM "launch s=% n=9" THIN "; launch s=%" THIN "; launch s=%" THIN

Test(streams, chains_issued_stream_by_stream_oversubscribe)
{
    struct outcome o = HOST(NINE_STREAMS, STREAM_BY_STREAM, "devsync");
    cr_assert_str_eq(severity_of(&o, "queue-oversubscription"), "warning");
}

Test(streams, enough_connections_cure_it)
{
    struct outcome o =
        HOST_WITH("CUDA_DEVICE_MAX_CONNECTIONS=32", NINE_STREAMS, STREAM_BY_STREAM, "devsync");
    cr_assert_str_eq(severity_of(&o, "queue-oversubscription"), "none");
}

Test(streams, so_does_issuing_round_by_round)
{
    const char *round = "launch s=% n=9" THIN;
    struct outcome o = HOST(NINE_STREAMS, round, round, round, "devsync");
    cr_assert_str_neq(severity_of(&o, "queue-oversubscription"), "warning");
}
