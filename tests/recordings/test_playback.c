/* A recording gives what the process itself worked out. */
#include "analysis/base/text.h"
#include "tests/support/playback.h"
#include "tests/support/scripts.h"

static void assert_same(json_t *live, json_t *played, const char *path)
{
    cr_assert(at(live, path), "no %s", path);
    cr_assert(json_equal(at(live, path), at(played, path)), "%s:\n%s\n%s", path,
              json_dumps(at(live, path), JSON_ENCODE_ANY),
              json_dumps(at(played, path), JSON_ENCODE_ANY));
}

static char *recording_of(const struct outcome *o)
{
    struct text text = {0};
    text_addf(&text, "cat %s/reports/*.recording", o->folder);
    return script(text.data).out;
}

Test(playback, gives_the_account_and_the_gains_of_the_live_run)
{
    struct outcome o = HOST_WITH(
        "WARPLINT_RECORD=1", "init", "kernel k=1 name=a%20b us=300", "kernel k=2 name=other us=50",
        "stream s=% n=3", "launch k=2 s=% n=3", "churn n=3",
        "region name=step n=200 do launch k=1; copy to=pageable; spin us=200");
    json_t *played = play(recording_of(&o), NULL);
    cr_assert(played);
    for (const char *const *path =
             LIST("launches", "syncs", "streams", "time.wall_ns", "time.busy", "time.idle",
                  "time.gpus", "time.ranges", "time.windows", "time.step_ns", "kernels.0.name",
                  "kernels.0.gpu_ns", "findings.0.message", "findings.0.gain_ns");
         *path; path++)
        assert_same(o.report, played, *path);
}

Test(playback, refuses_a_recording_that_is_cut_or_changed)
{
    struct outcome o = HOST_WITH("WARPLINT_RECORD=1", "init", "kernel", "launch n=3");
    char *text = recording_of(&o);
    cr_assert(play(text, NULL));
    text[strlen(text) - 3] = '\0';
    cr_assert_null(play(text, NULL));
    cr_assert_null(play("setup 8 8 0 1 0 0\nevent leap 1 0 0 0\n", NULL));
}

Test(playback, there_is_none_unless_it_is_asked_for)
{
    struct outcome o = HOST("init", "kernel", "launch");
    cr_assert_str_empty(recording_of(&o));
    assert_has(script("WARPLINT_RECORD=1 LD_PRELOAD=$SHIM host " CLEAN).err, "needs WARPLINT_DIR");
}
