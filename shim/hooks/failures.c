#include "shim/hooks/failures.h"

#include <stdlib.h>

#include "analysis/pipeline/failures.h"
#include "analysis/rules/failure_words.h"
#include "shim/callsite/sites.h"
#include "shim/hooks/memory.h"
#include "shim/output/helper.h"
#include "shim/process/shared_catalog.h"
#include "shim/timing/faults.h"
#include "shim/track/captures.h"
#include "shim/track/queue.h"

static bool wants_log;

bool is_refused_launch(CUresult status)
{
    return status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
           status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE ||
           status == CUDA_ERROR_INVALID_CLUSTER_SIZE ||
           status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

/* An answer to a question, or what a runtime meets as it starts a thread or ends. */
static bool is_routine(CUresult status)
{
    return status == CUDA_ERROR_NOT_READY || status == CUDA_ERROR_NOT_FOUND ||
           status == CUDA_ERROR_NOT_INITIALIZED || status == CUDA_ERROR_DEINITIALIZED ||
           status == CUDA_ERROR_INVALID_CONTEXT || status == CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

static bool is_about_capture(CUresult status)
{
    return status >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
           status <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
}

static bool is_kernel_launch(const struct call *call)
{
    return starts_with(call->name, "cuLaunch") && strstr(call->name, "Kernel");
}

/* The host waits briefly until an urgent one is logged, since it may abort next. */
static void add(struct failure *failure, const void *about, bool is_urgent)
{
    bool is_news = linter_add_failure(open_linter(), failure, about);
    close_linter();
    if (is_news && is_urgent)
        helper_flush();
}

/* Some of these errors leave the capture whole, and then only its end can tell. */
static void add_capture(const struct call *call, struct failure failure)
{
    bool is_too_late = call->status == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    bool is_lost = is_too_late || call->status == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED ||
                   call->status == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    struct capture_culprit culprit = {failure.status, failure.thread, failure.site};
    struct capture_story story;
    if (strstr(call->name, "IsCapturing") || strstr(call->name, "GetCaptureInfo") ||
        strstr(call->name, "BeginCapture") ||
        !captures_note_culprit(is_too_late ? NULL : &culprit, is_lost, &story) ||
        !(failure.details = calloc(1, sizeof(*failure.details))))
        return;
    if (story.culprit.site != failure.site)
        failure = (struct failure){.status = story.culprit.status, .details = failure.details};
    failure.kind = FAILURE_CAPTURE;
    failure.site = story.culprit.site;
    failure.thread = story.culprit.thread;
    failure.is_elsewhere = story.culprit.status && story.culprit.thread != story.thread;
    struct text words = details_add_place(failure.details, story.site);
    text_addf(&words, "the capture began on thread %d", story.thread);
    add(&failure, failure.site ? failure.site : story.site, true);
}

/* No driver call may be made from here on, since this also runs inside the driver. */
static void take_in(const struct call *call, struct thread *thread, const char *status_name,
                    unsigned context, struct shortage shortage)
{
    struct failure failure = {FAILURE_CALL,
                              (int)call->status,
                              status_name,
                              thread->reason_status == (int)call->status ? thread->reason : NULL,
                              call->site ? call->site : site_of(call, &thread->stacks),
                              thread->id,
                              .shortage = shortage};
    if (sticky_error_words(failure.status)) {
        if (faults_add(&failure, context))
            helper_flush();
    } else if (is_about_capture(call->status)) {
        add_capture(call, failure);
    } else {
        failure.details = calloc(1, sizeof(*failure.details));
        add(&failure, failure.site, call->status == CUDA_ERROR_OUT_OF_MEMORY);
    }
}

static bool is_news(CUresult status)
{
    return !is_routine(status) && session_started() &&
           !(sticky_error_words((int)status) && faults_are_told());
}

void on_failure(const struct call *call)
{
    if (!is_news(call->status))
        return;
    if (is_kernel_launch(call) && call->status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        captures_note_culprit(NULL, true, NULL);
    if ((is_kernel_launch(call) && is_refused_launch(call->status)) || !this_thread())
        return;
    const char *status_name;
    if (!ASK(cuGetErrorName, call->status, &status_name))
        status_name = NULL;
    /* Our own questions may fail too, and their reasons are not the host's. */
    struct thread *thread = local.thread;
    thread->is_asking = true;
    unsigned context =
        call->bytes || sticky_error_words((int)call->status) ? current_context(thread) : NO_CONTEXT;
    struct shortage shortage = call->bytes && call->status == CUDA_ERROR_OUT_OF_MEMORY
                                   ? shortage_of(call, context)
                                   : (struct shortage){0};
    thread->is_asking = false;
    take_in(call, thread, status_name, context, shortage);
}

/* From "Returning 2 (CUDA_ERROR_OUT_OF_MEMORY) from cuMemAlloc_v2", cut up in place. */
struct verdict_line {
    CUresult status;
    const char *status_name, *function;
};

static bool read_verdict(char *line, struct verdict_line *verdict)
{
    char *at = strstr(line, "Returning ");
    char *name = at ? strstr(at, " (") : NULL;
    char *function = name ? strstr(name, ") from ") : NULL;
    if (!function)
        return false;
    *function = '\0';
    function += strlen(") from ");
    function[strcspn(function, " .\n")] = '\0';
    *verdict = (struct verdict_line){(CUresult)strtol(at + strlen("Returning "), NULL, 10),
                                     name + 2, function};
    return true;
}

static void keep_reason(struct thread *thread, const char *line)
{
    /* Any time, thread and severity come first, in brackets. */
    while (*line == '[' && strchr(line, ']'))
        line = strchr(line, ']') + 1;
    line += strspn(line, " ");
    struct text reason = TEXT_IN(thread->reason);
    text_add_bytes(&reason, line, strcspn(line, "\n"));
    thread->reason_status = 0;
}

static void take_in_unwatched(const struct verdict_line *verdict, const void *in_driver)
{
    local.inside = true;
    const char *name = shared_catalog_string(verdict->function);
    if (name && this_thread())
        take_in(
            &(struct call){name, caller_outside(in_driver), .was_looked_up = true, verdict->status},
            local.thread, verdict->status_name, NO_CONTEXT, (struct shortage){0});
    local.inside = false;
}

/* The driver calls this on the thread whose call is failing: first with any reason, and then with
 * the error. */
// NOLINTNEXTLINE(readability-non-const-parameter): the signature is the driver's
static void on_log_line(void *unused, CUlogLevel level, char *message, size_t length)
{
    (void)unused;
    KEEP_ERRNO;
    char line[256];
    struct text copy = TEXT_IN(line);
    struct thread *thread = local.thread;
    struct verdict_line verdict;
    if (level != CU_LOG_LEVEL_ERROR || !message || (thread && thread->is_asking))
        return;
    text_add_bytes(&copy, message, strnlen(message, length));
    if (!read_verdict(line, &verdict)) {
        if (thread)
            keep_reason(thread, line);
        return;
    }
    if (thread && thread->reason_status)
        thread->reason[0] = '\0';
    if (thread)
        thread->reason_status = (int)verdict.status;
    if (!local.inside && driver_watched() && is_news(verdict.status))
        take_in_unwatched(&verdict, __builtin_return_address(0));
}

void failures_start(const struct start *start)
{
    wants_log = !start->settings.rules
                     .disabled[rule_number(rule_named("failed-call", strlen("failed-call")))];
}

void failures_listen(void)
{
    CUlogsCallbackHandle handle;
    if (wants_log)
        (void)DRIVER(cuLogsRegisterCallback, on_log_line, NULL, &handle);
}
