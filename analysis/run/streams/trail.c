#include "analysis/run/streams/trail.h"

#include <stdlib.h>

void trail_make_room(struct trail *trail, size_t *spent)
{
    uint64_t room = trail->room ? 2 * trail->room : 8;
    struct trail_step *steps =
        *spent + room <= MOST_TRAIL_STEPS ? calloc(room, sizeof(*steps)) : NULL;
    if (!steps) {
        trail->lost = trail->count + 1 - trail->room;
        trail_finish(trail, between(LONGEST_TRAIL, trail->count + 1));
        return;
    }
    for (uint64_t i = between(trail->room, trail->count); i < trail->count; i++)
        steps[i & (room - 1)] = trail->steps[i & (trail->room - 1)];
    trail_free(trail, spent);
    trail->steps = steps;
    *spent += trail->room = room;
}

void trail_free(struct trail *trail, size_t *spent)
{
    free(trail->steps);
    *spent -= trail->room;
    trail->steps = NULL;
    trail->room = 0;
}

void trail_note_wait(struct trail *trail, unsigned thread)
{
    if (thread == trail->thread)
        trail->done = trail->count;
    else if (thread == trail->thread_before)
        trail_finish(trail, trail->handed_over_at);
}
