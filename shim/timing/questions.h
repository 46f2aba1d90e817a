/* Asks the driver whether each GPU has work, without ever disturbing the host. For the helper. */
#pragma once

#include "analysis/run/watch/polls.h"

enum {
    MOST_QUESTIONS = 64
};

/* About the streams that have had work since they were last seen to have none. */
struct questions {
    struct question {
        struct stream_key key;
        int gpu;
        uint64_t id, works;
        bool was_waited_for; /* the host has seen it finish */
        bool is_done, is_busy;
        bool is_proven;       /* the driver itself has said that it is done */
        uint64_t launches;    /* the length of its trail */
        uint64_t last_sample; /* tells apart the latest that has ended */
    } list[MOST_QUESTIONS];
    size_t count;
    struct answer {
        enum gpu_state state;
        unsigned streams; /* that may have work */
        bool was_busy;
    } gpus[MAX_GPUS];
};

/* `unasked_gpus` has a bit for each ordinal. The first and the last need the linter open, and the
 * second needs it closed. */
void questions_list(struct questions *questions, const struct run *run, uint64_t unasked_gpus);
void questions_ask(struct questions *questions);
/* Asks of every stream, and not just until one of a GPU's is found busy. */
void questions_ask_each(struct questions *questions);
void questions_note_answers(const struct questions *questions, struct run *run);
