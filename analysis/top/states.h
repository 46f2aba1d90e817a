/* Whether a rank is at work, and if not, what was seen of it. */
#pragma once

#include "analysis/formats/screen.h"
#include "analysis/top/files.h"

/* The gravest first. STATE(ID, name, ink, meaning) */
#define STATES(STATE)                                                                         \
    STATE(HUNG, "hung", INK_RED, "it has a gpu-hang finding, and the stream has not gone on") \
    STATE(GONE, "gone", INK_RED, "its process has left this host without a last report")      \
    STATE(STOPPED, "stopped", INK_YELLOW, "a signal or a debugger has stopped its process")   \
    STATE(LATE, "late", INK_YELLOW, "the other ranks wait for it, or it is far slower")       \
    STATE(STALE, "stale", INK_YELLOW, "its report is old, and its process cannot be checked") \
    STATE(QUIET, "quiet", INK_PLAIN, "it is alive, but gives its GPU no new work")            \
    STATE(RUNNING, "running", INK_GREEN, "its report is new")                                 \
    STATE(DONE, "done", INK_FAINT, "it has ended by itself")

enum state {
#define STATE_ID(id, name, ink, meaning) STATE_##id,
    STATES(STATE_ID)
#undef STATE_ID
    STATE_COUNT,
};

struct state_info {
    const char *name;
    enum ink ink;
    const char *meaning;
};

extern const struct state_info states[STATE_COUNT];

enum state state_in(const json_t *rank);
/* Gives a process its `state`, and unless it is running, the evidence in `seen`. */
void state_judge(json_t *rank, const struct report_file *file);
/* Then finds those that are late, among the ranks of each job. */
void states_compare(const json_t *ranks);
/* And those that a straggler finding of the merged report names. */
void states_mark_stragglers(const json_t *report);
/* "45 s", "12 min", "3 h" */
struct word word_age(uint64_t ns);
