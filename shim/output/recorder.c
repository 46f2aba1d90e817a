#include "shim/output/recorder.h"

#include <errno.h>

#include "shim/os/files.h"
#include "shim/output/log.h"
#include "shim/track/queue.h"

/* It has a line for each launch, so a job that was left recording would fill the disk. */
#define MOST_BYTES (UINT64_C(256) << 20)

static struct recorder {
    struct text path; /* empty while there is no recording */
    struct recording recording;
    uint64_t bytes;
} recorder;

void recorder_start(const char *report_path)
{
    text_addf(&recorder.path, "%s.recording", report_path);
    struct linter *linter = open_linter();
    linter->recording = recorder.path.cut ? NULL : &recorder.recording;
    recording_write(linter->recording, (struct record){RECORD_SETUP, .setup = linter->run.setup});
    close_linter();
}

void recorder_save(void)
{
    if (!recorder.path.length)
        return;
    open_linter();
    struct text lines = recorder.recording.lines;
    recorder.recording.lines = (struct text){0};
    close_linter();
    int error = lines.cut ? ENOMEM : (recorder.bytes += lines.length) > MOST_BYTES ? EFBIG : 0;
    if (!error && lines.length)
        error =
            file_append_lines(recorder.path.data, &(struct outgoing){lines.data, lines.length, 0});
    text_free(&lines);
    if (!error)
        return;
    log_failure("WARPLINT_RECORD: cannot write", recorder.path.data, error,
                "the recording ends here");
    open_linter()->recording = NULL;
    close_linter();
    text_free(&recorder.path);
}

void recorder_after_fork(void)
{
    recorder = (struct recorder){0};
}
