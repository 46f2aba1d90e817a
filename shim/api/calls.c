#include "shim/api/calls.h"

#include <stdlib.h>

#include "analysis/pipeline/span.h"
#include "shim/callsite/nvtx.h"
#include "shim/os/locks.h"
#include "shim/os/sanitizers.h"
#include "shim/output/helper.h"
#include "shim/output/requests.h"
#include "shim/process/allowance.h"
#include "shim/timing/tracing.h"
#include "shim/track/configurations.h"
#include "shim/track/queue.h"

#define PATIENCE (5 * SECOND)

enum {
    MOST_TRACED = 1 << 30
};

/* Of a span that was begun before CUDA, plus one; 0 if there is none. */
static atomic_uint early_traced;

EXPORTED void warplint_push(const char *name)
{
    nvtx_push(name);
}

EXPORTED void warplint_pop(void)
{
    nvtx_pop();
}

/* The poller too changes what is traced only with the linter open. */
static void begin_span(unsigned traced)
{
    struct linter *linter = open_linter();
    span_begin(linter, clock_ns());
    configurations_restart();
    allowance_forgive();
    trace_burst(traced);
    close_linter();
}

void calls_start(const struct start *start)
{
    (void)start;
    unsigned traced = atomic_exchange(&early_traced, 0);
    if (traced)
        begin_span(traced - 1);
}

void calls_after_fork(void)
{
    early_traced = 0;
}

/* Under the lock with which the session starts, so that a span cannot fall between the two. */
EXPORTED void warplint_begin_span(unsigned traced)
{
    KEEP_ERRNO;
    if (local.inside)
        return;
    local.inside = true;
    traced = traced < MOST_TRACED ? traced : MOST_TRACED;
    lock_take(LOCK_SESSION);
    if (session_started())
        begin_span(traced);
    else
        early_traced = traced + 1;
    lock_release(LOCK_SESSION);
    local.inside = false;
}

static int say(int status, const char *words, char **answer)
{
    struct text line = {0};
    text_addf(&line, "warplint: %s\n", words);
    *answer = line.data;
    return line.data ? status : ANSWER_NOT_WATCHING;
}

/* These need no helper, so a budget is exact however far behind that is. */
static char *count_span(void)
{
    struct text counts = {0};
    const struct linter *linter = open_linter();
    if (linter->span)
        span_write_counts(&counts, linter);
    close_linter();
    if (counts.cut)
        text_free(&counts);
    return counts.data;
}

static char *ask_helper(struct query query)
{
    hide_from_sanitizer();
    struct request *request = request_make(query);
    char *answer = request ? request_await(request, helper_nudge() ? PATIENCE : 0) : NULL;
    show_to_sanitizer();
    return answer;
}

static int answer_question(int query, char **answer)
{
    if (!settings_switched_on())
        return say(ANSWER_NOT_WATCHING, "switched off by the variable WARPLINT; unset that",
                   answer);
    bool unseen = session_misses_cuda();
    if (unseen && (query == ASK_FOR_SPAN_COUNTS || !session_started()))
        return say(ANSWER_NOT_WATCHING, gap_info(GAP_UNSEEN)->words, answer);
    if (!session_started())
        return say(ANSWER_NO_CUDA_YET, "this process has not started CUDA yet", answer);
    *answer = query == ASK_FOR_SPAN_COUNTS
                  ? count_span()
                  : ask_helper((struct query){query != ASK_FOR_TEXT, query == ASK_FOR_SPAN_REPORT,
                                              unseen});
    return *answer ? ANSWER_GIVEN
                   : say(ANSWER_NOT_WATCHING,
                         "no report now: memory is short, or warplint's thread has ended or is "
                         "held up by a slow log or disk",
                         answer);
}

EXPORTED int warplint_ask(int query, char **answer)
{
    KEEP_ERRNO;
    if (!answer)
        return ANSWER_NOT_WATCHING;
    if (query < ASK_FOR_TEXT || query > ASK_FOR_SPAN_COUNTS)
        return say(ANSWER_NOT_WATCHING, "the preloaded library is older than its caller", answer);
    /* The thread may hold any of the shim's locks. */
    if (local.inside)
        return say(ANSWER_NOT_WATCHING, "no report from within a CUDA call", answer);
    local.inside = true;
    int status = answer_question(query, answer);
    local.inside = false;
    return status;
}
