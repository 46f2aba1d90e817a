#include "tests/support/scripts.h"

/* Prints the time that the probes have taken, after each of four turns. */
#define ON_AND_OFF                                                                       \
    "FOLDER=$(dirname $(which host)); export PYTHONPATH=$TREE/tests/python\n"            \
    "LD_PRELOAD=$FOLDER/libwarplint-switched.so WARPLINT_LOG=log python3 -B - <<END\n"   \
    "import ctypes, framework\n"                                                         \
    "shim = ctypes.CDLL(None)\n"                                                         \
    "def probes_ns(on):\n"                                                               \
    "    shim.warplint_switch_probes(on)\n"                                              \
    "    for _ in range(200):\n"                                                         \
    "        framework.launch(micros=500); framework.item(); framework.compute(0.001)\n" \
    "    return shim.warplint_probes_ns()\n"                                             \
    "framework.start()\n"                                                                \
    "print([probes_ns(on) for on in (1, 0, 0, 1)])\n"                                    \
    "END"

Test(bench_switch, no_probe_takes_any_time_while_they_are_off)
{
    skip_without("Python", "python3 --version");
    json_t *sums = script_json(ON_AND_OFF);
    cr_assert_gt(number_at(sums, "0"), 0);
    assert_number(sums, "2", number_at(sums, "1"));
    cr_assert_gt(number_at(sums, "3"), number_at(sums, "2"));
}
