/* Decides what goes to the log and the report, and when. */
#pragma once

#include "shim/process/lifecycle.h"

enum update {
    UPDATE_ROUTINE,
    UPDATE_NOW,  /* the host may be about to die */
    UPDATE_LAST, /* it is exiting */
};

struct query {
    bool as_json, is_about_span;
    bool misses_cuda; /* some has been started out of sight */
};

void output_start(const struct start *start);
/* From any thread, before the last update. */
void output_note_exit(int status);
/* One thread at a time. Returns how many events there have been since the last time. */
uint64_t output_update(enum update update);
/* By that same thread: the findings so far, for the caller to free. NULL if memory is short. */
char *output_answer(struct query query);
