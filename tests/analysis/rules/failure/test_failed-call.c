#include "tests/support/harness.h"

#include "analysis/base/text.h"
#include "tests/support/scripts.h"

#define RULE "failed-call"

Test(failed_call, out_of_memory_gives_the_size_and_who_holds_the_most)
{
    struct outcome o = HOST("init", "kernel", "allocate gib=20 n=3", "launch", "allocate gib=100");
    assert_has(o.err, "warning: failed-call");
    assert_has(o.err, "CUDA_ERROR_OUT_OF_MEMORY (2), asking for 100 GiB while the process held "
                      "60.0 GiB of the GPU's 80.0 GiB");
    assert_has(o.err, "the driver says \"the GPU is too small\"");
    assert_has(o.err, "60.0 GiB are held from cuMemAlloc");
}

Test(failed_call, a_lack_of_memory_that_ends_the_process_is_an_error_and_comes_first)
{
    for (const char *const *end =
             LIST("'_exit status=1'", "'launch n=3' '_exit status=1'", "'signal number=6'");
         *end; end++) {
        struct text text = {0};
        text_addf(&text,
                  "ulimit -c 0; record r host " FAULTY
                  " 'allocate gib=100' %s || true; warplint report r --format json",
                  *end);
        json_t *report = script_json(text.data);
        assert_string(report, "findings.0.rule", RULE);
        assert_string(report, "findings.0.severity", "error");
        assert_has(string_at(report, "findings.0.cost"), "and then died");
        text_free(&text);
    }
}

Test(failed_call, a_lack_of_memory_is_no_error_once_the_program_has_gone_on)
{
    only_in_full_suite();
    for (const char *const *end =
             LIST("allocate '_exit status=1'", "'launch n=500' '_exit status=1'",
                  "'sleep us=3700000' signal");
         *end; end++) {
        struct text text = {0};
        text_addf(&text,
                  "record r host " CLEAN
                  " 'allocate gib=100' %s || true; warplint report r --fail-on error",
                  *end);
        assert_status(script(text.data), 0);
        text_free(&text);
    }
    assert_status(script("record r host " CLEAN " 'allocate gib=100' 'shell do warplint report r "
                         "--fail-on error && touch fine'; ls fine"),
                  0);
}

Test(failed_call, it_says_what_other_processes_hold)
{
    struct outcome o =
        HOST_WITH("FAKE_NEIGHBOUR_GIB=70", "init", "allocate gib=4", "allocate gib=100");
    assert_has(o.err, "held 4.0 GiB of the GPU's 80.0 GiB; 6.0 GiB were free, and other processes "
                      "and CUDA itself held 70.0 GiB");
}

Test(failed_call, other_processes_are_blamed_if_there_would_be_room_without_them)
{
    struct outcome o = HOST_WITH("FAKE_NEIGHBOUR_GIB=30", "init", "allocate gib=60");
    assert_has(string_at(finding_of(&o, RULE), "fix"), "other processes on this GPU");
    o = HOST_WITH("FAKE_NEIGHBOUR_GIB=30", "init", "allocate gib=90");
    assert_has(string_at(finding_of(&o, RULE), "fix"), "ask for less, as with");
}

Test(failed_call, memory_that_grew_with_each_step_gets_the_advice_for_a_leak)
{
    struct outcome o = HOST("init", "kernel", "allocate n=70; launch n=5", "allocate gib=100");
    assert_has(string_at(finding_of(&o, RULE), "fix"), "grown with every step, so free it");
}

Test(failed_call, one_that_the_program_survives_is_a_note)
{
    struct outcome o = HOST("init", "allocate gib=100 n=4", "allocate gib=10");
    assert_severity(o, RULE, "note");
    assert_number(finding_of(&o, RULE), "count", 4);
}

Test(failed_call, one_that_is_not_watched_comes_from_the_drivers_log)
{
    struct outcome o = HOST_WITH("FAKE_FAIL=cuStreamGetFlags", "init", "kernel us=50000", "launch",
                                 "flags", "launch", "devsync");
    assert_has(string_at(finding_of(&o, RULE), "message"), "cuStreamGetFlags failed");
    assert_number(finding_of(&o, RULE), "count", 1);
}

Test(failed_call, our_own_questions_never_appear)
{
    struct outcome o = HOST_WITH("FAKE_FAIL=cuFuncGetAttribute", "init", "kernel", "launch");
    assert_severity(o, RULE, "none");
}

Test(failed_call, a_refused_launch_is_left_to_its_own_rule)
{
    struct outcome o = HOST("init", "kernel", "launch block=2048");
    assert_severity(o, RULE, "none");
}
