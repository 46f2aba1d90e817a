/* Saves the recording that WARPLINT_RECORD asks for, beside the report. */
#pragma once

/* Before any event. The linter must not be open for either. */
void recorder_start(const char *report_path);
void recorder_save(void);
void recorder_after_fork(void);
