#include "tests/support/scripts.h"

Test(targets, deps_knows_each_one_that_the_makefile_prepares)
{
    struct outcome o = script("for target in $(sed -n 's/^PREPARED := //p' $TREE/Makefile); do\n"
                              "    echo $target; $TREE/env/deps.sh --check $target || true\n"
                              "done");
    assert_has(o.out, "bench-ranks\n");
    assert_lacks(o.err, "no target named");
}
