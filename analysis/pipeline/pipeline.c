#include "analysis/pipeline/pipeline.h"

#include "analysis/pipeline/busy_time.h"
#include "analysis/pipeline/call_sites.h"
#include "analysis/pipeline/failures.h"
#include "analysis/pipeline/gains.h"
#include "analysis/pipeline/idle_time.h"
#include "analysis/pipeline/launches.h"
#include "analysis/pipeline/span.h"
#include "analysis/rules/advice.h"
#include "analysis/run/busy/others.h"
#include "analysis/run/kernels/estimates.h"
#include "analysis/run/kernels/graphs.h"
#include "analysis/run/kernels/owners.h"
#include "analysis/run/loops/setups.h"
#include "analysis/run/ranks/counting.h"
#include "analysis/run/streams/window_replay.h"
#include "analysis/run/update.h"
#include "analysis/time/account.h"

/* Either of these settles a stream finding before the run is over. */
enum {
    CONVINCING_WINDOWS = 3,
    CONVINCING_NS = 50000000,
};

void linter_start(struct linter *linter, const struct run_setup *setup,
                  const struct rule_options *options)
{
    memset(linter, 0, sizeof(*linter));
    linter->options = *options;
    linter->run.setup = *setup;
    linter->run.streams.connection_count = setup->connections;
    linter->run.streams.copy_connection_count = setup->copy_connections;
    size_t count = 0;
    FOR_EACH_RULE (rule)
        if (check_of(rule, AT_site))
            linter->site_rules[count++] = rule;
}

void linter_add_event(struct linter *linter, const struct event *event, unsigned thread)
{
    if (linter->recording)
        recording_write(linter->recording, (struct record){RECORD_EVENT, .event = *event, thread});
    if (event_is_wait(event) && event->wait.site)
        watch_wait(linter, event, thread);
    if (linter->span)
        span_add_event(linter, event, thread);
    else
        run_add_event(&linter->run, event, thread);
}

void linter_add_poll(struct linter *linter, int ordinal, const struct poll *poll)
{
    recording_write(linter->recording, (struct record){RECORD_POLL, .poll = *poll, ordinal});
    if (linter->run.watch.gpus[ordinal])
        polls_add(&linter->run, linter->run.watch.gpus[ordinal], poll);
}

void linter_add_faults(struct linter *linter, uint64_t faults, uint64_t at)
{
    if (!faults)
        return;
    recording_write(linter->recording, (struct record){RECORD_FAULTS, .at = at, faults});
    setups_add_faults(&linter->run, faults, at);
}

void linter_set_counters(struct linter *linter, int ordinal, const struct counters *counters)
{
    recording_write(linter->recording, (struct record){RECORD_COUNTERS, .counters = *counters,
                                                       .counted_gpu = ordinal});
    if (linter->run.watch.gpus[ordinal])
        linter->run.watch.gpus[ordinal]->counters = *counters;
}

/* A span counts each launch at its place, and a recording has a line for each. */
size_t linter_add_streak(struct linter *linter, const struct event *first, const struct event *next,
                         size_t most, uint64_t time, unsigned thread)
{
    return linter->span || linter->recording
               ? 0
               : run_add_streak(&linter->run, first, next, most, time, thread);
}

bool linter_add_attempt(struct linter *linter, const struct attempt *attempt,
                        const struct subject *subject)
{
    const void *symbol = subject->kernel ? subject->kernel->key.symbol : NULL;
    bool is_new_error = false;
    struct finding finding;
    linter->run.refused += attempt->status != 0;
    FOR_EACH_RULE (rule) {
        if (!RULE_FINDS(&linter->options, rule, attempt, attempt, &finding))
            continue;
        finding.subject = *subject;

        is_new_error |= findings_count(&linter->findings, &finding, symbol) &&
                        finding.severity == SEVERITY_ERROR;
    }
    return is_new_error;
}

static void check_window(void *data, const struct stream_case *one)
{
    struct linter *linter = data;
    struct finding finding;
    struct table_row *row;
    FOR_EACH_RULE (rule) {
        if (!RULE_FINDS(&linter->options, rule, window, one, &finding) ||
            !(row = findings_row(&linter->findings, &finding, NULL, false)))
            continue;
        findings_propose(&linter->findings, row, &finding);
        row->finding.count = (row->windows++ ? row->finding.count : 0) + finding.count;
        row->finding.time_ns += finding.time_ns;
        uint64_t began_at = linter->run.window.noted->calls[0].made_at;
        row->finding.gain.first_at = row->windows > 1 ? row->finding.gain.first_at : began_at;
        row->finding.gain.last_at = longer(began_at, linter->now);
    }
}

void linter_end_window(struct linter *linter, const struct work_end work_ends[WINDOW_MARKERS])
{
    recording_write(linter->recording,
                    (struct record){RECORD_WINDOW, .work_ends = (struct work_end *)work_ends});
    window_finish(&linter->run, work_ends, check_window, linter);
}

/* The windows stand for all of the busy time, unless the fault showed in too few to be a habit. */
static struct gain gain_in_windows(const struct run *run, const struct table_row *row)
{
    const struct finding *finding = &row->finding;
    double share = share_of(finding->time_ns, run->window.watched_ns);
    uint64_t whole_ns =
        row->windows >= CONVINCING_WINDOWS ? totals_of_run(&run->account).busy_ns : 0;
    if (finding->concern == CONCERN_LATENCY)
        share = 0;
    return (struct gain){longer(finding->time_ns, scaled(whole_ns, share)), share, true,
                         finding->gain.first_at, finding->gain.last_at};
}

static void judge_windows(struct linter *linter)
{
    for (struct table_row *row = linter->findings.rows; row; row = row->hh.next) {
        struct finding *finding = &row->finding;
        if (!row->windows)
            continue;
        finding->gain = gain_in_windows(&linter->run, row);
        bool convincing = linter->is_over || row->windows >= CONVINCING_WINDOWS ||
                          finding->time_ns >= CONVINCING_NS;
        bool costly = finding->concern == CONCERN_LATENCY ||
                      is_enough_gain(&linter->judge, finding->gain.share);
        if (row->proposed == SEVERITY_WARNING && convincing && costly)
            findings_promote(&linter->findings, row);
    }
}

/* What a rule says of the whole process gives way to what it has seen in a window. */
static void judge_process(struct linter *linter)
{
    struct process_case process = {&linter->run, &linter->judge};
    struct finding finding;
    struct table_row *row;
    FOR_EACH_RULE (rule)
        if (RULE_FINDS(&linter->options, rule, process, &process, &finding) &&
            (row = findings_row(&linter->findings, &finding, NULL, true)) && !row->windows)
            findings_restate(&linter->findings, row, &finding);
}

static void judge_growth(struct linter *linter)
{
    struct finding finding;
    struct table_row *row;
    for (const struct stock *stock = linter->run.resources.stocks; stock; stock = stock->next) {
        struct growth_case growth = {&linter->run, stock, stock_trend(&linter->run, stock),
                                     linter->is_over};
        FOR_EACH_RULE (rule)
            if (growth.trend.amount &&
                RULE_FINDS(&linter->options, rule, growth, &growth, &finding) &&
                (row = findings_row(&linter->findings, &finding, stock, true)))
                findings_restate(&linter->findings, row, &finding);
    }
}

/* A finding is about an image, and counts the kernels launched from it. */
static void judge_build(struct linter *linter, struct kernel *kernel)
{
    const struct image *image = kernel->image;
    const struct configuration *example = kernel->configurations;
    if (!image || kernel->build_checked || !example)
        return;
    kernel->build_checked = true;
    const char *launcher = kernel->site ? kernel->site->place.frames[0].library : "";
    const char *builder =
        builder_of(kernel->key.symbol->bytes, image->path ? image->path : launcher);
    struct build_case code = {&image->build, gpu_version(kernel->key.gpu), true};
    struct finding finding;
    FOR_EACH_RULE (rule) {
        if (!RULE_FINDS(&linter->options, rule, build, &code, &finding))
            continue;
        finding.subject = (struct subject){kernel, .grid = example->first_grid,
                                           example->key.config.block, .site = kernel->site};
        finding_apply_owner(&finding, builder);
        findings_count(&linter->findings, &finding, image);
    }
}

void linter_judge(struct linter *linter, uint64_t now, bool is_over)
{
    recording_write(linter->recording,
                    (struct record){RECORD_JUDGE, .at = now, .is_over = is_over});
    linter->now = now;
    linter->is_over = is_over;
    graphs_settle(&linter->run, now);
    FOR_EACH_GPU(gpu, &linter->run.watch)
    linter->run.profile.gpus[gpu->ordinal].others_share = share_of_others(&linter->run, gpu);
    account_free(&linter->run.account);
    linter->run.account = run_account_from(&linter->run, 0);
    estimates_refresh(&linter->run);
    communication_refresh(&linter->run);
    linter_seat_judge(linter);
    for (struct kernel *kernel = linter->run.kernels; kernel; kernel = kernel->next)
        judge_build(linter, kernel);
    judge_launches(linter);
    judge_call_sites(linter);
    judge_idle_time(linter);
    judge_busy_time(linter, true);
    judge_growth(linter);
    date_failures(linter);
    judge_failed_calls(linter);
    judge_process(linter);
    judge_windows(linter);
}

void linter_play(struct linter *linter, const struct record *record,
                 const struct rule_options *options)
{
    switch (record->kind) {
    case RECORD_SETUP:
        linter_start(linter, &record->setup, options);
        break;
    case RECORD_EVENT:
        linter_add_event(linter, &record->event, record->thread);
        break;
    case RECORD_POLL:
        linter_add_poll(linter, record->ordinal, &record->poll);
        break;
    case RECORD_FAULTS:
        linter_add_faults(linter, record->faults, record->at);
        break;
    case RECORD_COUNTERS:
        linter_set_counters(linter, record->counted_gpu, &record->counters);
        break;
    case RECORD_WINDOW:
        linter_end_window(linter, record->work_ends);
        break;
    default:
        linter_judge(linter, record->at, record->is_over);
    }
}
