/* The order of the shim's locks. */
#include "analysis/base/text.h"
#include "tests/support/scripts.h"

Test(locks, the_check_stops_a_wrong_order_and_no_other)
{
    struct outcome o = script("lock-order 1 2; ! lock-order 2 1 2>down; ! lock-order 1 1 2>twice\n"
                              "grep -c 'lock order' down twice");
    cr_assert_str_eq(o.out, "down:1\ntwice:1\n");
}

/* The harness fails any run that prints a violation. */
Test(locks, are_taken_in_order_through_a_process_s_life)
{
    struct outcome o = run((struct setup){
        .preload = other_shim("O0"),
        .arguments =
            LIST("init", "kernel", "stream s=% n=9", "launch s=% n=9", "launch block=2048",
                 "begin s=1; launch s=1; end s=1; instantiate; replay", "launch s=-1 threads=4",
                 "context c=1 n=1100; stream s=1; end-context c=1", "retain; release; reset",
                 "unload-driver", "init", "kernel", "launch")});
    assert_status(o, 0);
    cr_assert(json_is_true(at(o.report, "complete")));
}
