#include "shim/timing/turns.h"

#include "shim/track/stream_use.h"

_Atomic uint8_t wanted_work[MAX_CONTEXTS + 1];

static struct context_turns {
    int roomy_streams;
    unsigned context_limit; /* no context from this number on has had a stream */
    uint64_t taken;
    struct turn {
        uint64_t last_taken; /* 0 before its first window */
        bool at_work;
        bool legacy_opens; /* other streams are new or busy, so its work may soon meet theirs */
    } of[MAX_CONTEXTS + 1];
} turns;

void turns_start(int roomy_streams)
{
    turns_withdraw();
    turns = (struct context_turns){roomy_streams};
}

void turns_count_stream(unsigned context, int change)
{
    turns.context_limit = context < turns.context_limit ? turns.context_limit : context + 1;
    turns.of[context].legacy_opens |= change > 0;
}

void turns_end_context(unsigned context)
{
    turns.of[context] = (struct turn){0};
    wanted_work[context] = WANTS_NONE;
}

static bool could_collide(unsigned context)
{
    struct stream_count streams = streams_of(context);
    return streams.blocking > 0 || streams.live > turns.roomy_streams;
}

bool turns_are_contested(void)
{
    unsigned count = 0;
    for (unsigned context = 0; context < turns.context_limit; context++)
        count += could_collide(context);
    return count > 1;
}

void turns_note_at_work(const bool at_work[MAX_CONTEXTS])
{
    for (unsigned context = 0; context < MAX_CONTEXTS; context++)
        turns.of[context].at_work = at_work[context];
}

/* An idle context keeps no other waiting, since it may never take its turn. */
static uint64_t longest_waiting(void)
{
    uint64_t oldest = UINT64_MAX;
    for (unsigned context = 0; context < turns.context_limit; context++)
        if (turns.of[context].at_work && could_collide(context) &&
            turns.of[context].last_taken < oldest)
            oldest = turns.of[context].last_taken;
    return oldest;
}

/* The helper offers again at each of its turns, and a store would take a line from the launches. */
static void want(unsigned context, enum wanted_work work)
{
    if (wanted_work[context] != work)
        wanted_work[context] = (uint8_t)work;
}

void turns_offer(void)
{
    uint64_t oldest = longest_waiting();
    bool any = false;
    for (unsigned context = 0; context < turns.context_limit; context++) {
        const struct turn *turn = &turns.of[context];
        bool offered = could_collide(context) && turn->last_taken <= oldest;
        want(context, !offered ? WANTS_NONE : turn->legacy_opens ? WANTS_ALL : WANTS_SIDE_WORK);
        any |= offered;
    }
    if (hot.window != any)
        hot.window = any;
}

void turns_take(struct stream_ref ref)
{
    for (unsigned context = 0; context < turns.context_limit; context++)
        want(context, context == ref.context ? WANTS_ALL : WANTS_NONE);
    turns.of[ref.context].last_taken = ++turns.taken;
    turns.of[ref.context].legacy_opens = false;
}

void turns_note_work(struct stream_ref ref)
{
    turns.of[ref.context].legacy_opens |= ref.stream != LEGACY_STREAM;
}

void turns_withdraw(void)
{
    hot.window = false;
    for (unsigned context = 0; context < turns.context_limit; context++)
        want(context, WANTS_NONE);
}
