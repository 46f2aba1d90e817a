/* Recordings of real runs on Hopper, against CUPTI, the programs' own clocks and their fixed
 * forms. */
#include <math.h>
#include <stdio.h>

#include "analysis/base/text.h"
#include "tests/support/harness.h"
#include "tests/support/playback.h"

#define FOLDER "tests/data/recordings/"

struct answers {
    char name[64], rule[64];
    double wall_us, busy_us, step_us, gain_us; /* 0 if it is not known */
};

static double micros_at(json_t *object, const char *path)
{
    return json_number_value(at(object, path)) / 1000;
}

static json_t *played(const char *name, record_editor edit)
{
    char buffer[128];
    struct text path = TEXT_IN(buffer);
    text_addf(&path, FOLDER "%s.gz", name);
    char *text = recording_text(buffer);
    json_t *report = text ? play(text, edit) : NULL;
    cr_assert(report, "%s cannot be played", name);
    free(text);
    return report;
}

static void check_time(json_t *report, const struct answers *truth)
{
    double wall_us = micros_at(report, "time.wall_ns");
    double busy_us = micros_at(report, "time.busy_ns");
    cr_expect_float_eq(wall_us, truth->wall_us, truth->wall_us * 0.02, "%s: wall %g", truth->name,
                       wall_us);
    cr_expect_float_eq(busy_us, truth->busy_us, truth->wall_us * 0.05, "%s: busy %g", truth->name,
                       busy_us);
}

/* A program of two loops has the step of the one with more kernels, which it does not print. */
static void check_step(json_t *report, const struct answers *truth)
{
    double step_us = micros_at(report, "time.step_ns");
    if (strcmp(truth->name, "steps-phases") != 0)
        cr_expect_float_eq(step_us, truth->step_us, truth->step_us * 0.1, "%s: step %g",
                           truth->name, step_us);
}

static void check_warning(json_t *report, const struct answers *truth)
{
    json_t *first = at(report, "findings.0");
    bool warns = first && strcmp(string_at(first, "severity"), "note") != 0;
    cr_expect_str_eq(warns ? string_at(first, "rule") : "none", truth->rule, "%s: %s", truth->name,
                     json_dumps(first, JSON_ENCODE_ANY));
    double ratio = micros_at(first, "gain_ns") / truth->gain_us;
    if (truth->gain_us > 0)
        cr_expect(ratio > 0.6 && ratio < 1.25, "%s: %g of the fix's gain", truth->name, ratio);
}

static void check_gains(json_t *report, const char *name)
{
    double gains_us = 0;
    size_t i;
    json_t *finding;
    json_array_foreach (at(report, "findings"), i, finding)
        gains_us += micros_at(finding, "gain_ns");
    cr_expect_leq(gains_us, micros_at(report, "time.wall_ns"), "%s", name);
}

Test(recordings, give_their_true_answers)
{
    FILE *file = fopen(FOLDER "answers.tsv", "r");
    cr_assert(file && fscanf(file, "#%*[^\n]") == 0);
    int count = 0;
    // NOLINTNEXTLINE(cert-err34-c): a line that is misread ends the loop, and the count is checked
    for (struct answers truth;
         fscanf(file, "%63s %lf %lf %lf %lf %63s", truth.name, &truth.wall_us, &truth.busy_us,
                &truth.step_us, &truth.gain_us, truth.rule) == 6;
         count++) {
        json_t *report = played(truth.name, NULL);
        if (truth.wall_us > 0)
            check_time(report, &truth);
        if (truth.step_us > 0)
            check_step(report, &truth);
        if (truth.rule[0] != '-')
            check_warning(report, &truth);
        check_gains(report, truth.name);
        json_decref(report);
    }
    cr_assert(feof(file) && count >= 30, "%d were played", count);
    (void)fclose(file);
}

static bool only_the_last_judgement(struct record *record)
{
    return record->kind != RECORD_JUDGE || record->is_over;
}

Test(recordings, the_account_does_not_depend_on_how_often_it_was_asked_for)
{
    json_t *often = played("steps-phases", NULL);
    json_t *once = played("steps-phases", only_the_last_judgement);
    cr_assert(json_equal(at(often, "time"), at(once, "time")));
    assert_number(once, "findings.0.gain_ns", number_at(often, "findings.0.gain_ns"));
}
