#include "analysis/core/habits.h"

#include <stdlib.h>

#include "analysis/core/ledger.h"

enum {
    SCALAR_BYTES = 4096,
    /* A call that returns sooner than this waited for nothing. */
    REAL_WAIT_NS = 50000,
};

static struct tally *hit(struct ledger *ledger, const struct event *event, enum habit habit)
{
    struct site *site = event->site;
    if (!site)
        return NULL;
    uint64_t progress = ledger_progress(ledger);
    struct tally *tally = site->tallies[habit];
    if (!tally) {
        if (!(tally = malloc(sizeof(*tally))))
            return NULL;
        *tally = (struct tally){ledger->habits.tallies,
                                site,
                                habit,
                                .first_at = event->time,
                                .first_progress = progress,
                                .last_progress = progress};
        ledger->habits.tallies = site->tallies[habit] = tally;
    }
    tally->hits++;
    tally->returns += progress != tally->last_progress;
    tally->blocked_ns += event->value;
    tally->bytes += event->extra;
    tally->last_at = event->time;
    tally->last_progress = progress;
    return tally;
}

static void add_device_sync(struct ledger *ledger, const struct event *event, unsigned thread)
{
    struct tally *tally = hit(ledger, event, HABIT_DEVICE_SYNC);
    if (!tally)
        return;
    struct busy_streams busy = streams_busy(&ledger->streams, event->context, thread);
    bool waited = event->value >= REAL_WAIT_NS;
    tally->foreign += waited && busy.own && busy.foreign;
    tally->rotating +=
        waited && busy.own == 1 && tally->last_stream && busy.an_id != tally->last_stream;
    tally->last_stream = busy.own == 1 ? busy.an_id : 0;
}

/* Python frameworks make every blocking copy out of an asynchronous one and a wait. */
static void add_stream_sync(struct ledger *ledger, const struct event *event,
                            const struct recent_copy *copy)
{
    if (!copy->is_set || copy->stream != event->stream || !event->site)
        return;
    if (copy->pageable)
        copy->pageable->awaited++;
    bool read_back = copy->is_out && copy->bytes <= SCALAR_BYTES;
    struct tally *tally =
        read_back || event->site->place.python_file ? hit(ledger, event, HABIT_HIDDEN_SYNC) : NULL;
    if (tally) {
        tally->read_backs += read_back;
        tally->bytes += copy->bytes;
        tally->blocked_ns += copy->blocked_ns;
    }
}

/* Within the device, these calls usually return at once despite their names. */
static void add_fill(struct ledger *ledger, const struct event *event)
{
    struct tally *tally =
        event->value >= REAL_WAIT_NS ? hit(ledger, event, HABIT_HIDDEN_SYNC) : NULL;
    if (tally)
        tally->fills++;
}

void habits_add(struct ledger *ledger, const struct event *event, unsigned thread)
{
    struct recent_copy *copy = &ledger->habits.copies[thread % TRACKED_THREADS];
    switch (event->kind) {
    case EVENT_WORK:
        *copy = (struct recent_copy){event->extra == OP_COPY_IN || event->extra == OP_COPY_OUT,
                                     event->extra == OP_COPY_OUT, event->stream, event->value};
        return;
    case EVENT_PAGEABLE_COPY:
        copy->pageable = hit(ledger, event, HABIT_PAGEABLE_COPY);
        copy->blocked_ns = event->value;
        return;
    case EVENT_SAMPLE:
        return;
    case EVENT_STREAM_SYNC:
        add_stream_sync(ledger, event, copy);
        break;
    case EVENT_DEVICE_SYNC:
        add_device_sync(ledger, event, thread);
        break;
    case EVENT_BLOCKING_COPY:
        hit(ledger, event, HABIT_HIDDEN_SYNC);
        break;
    case EVENT_BLOCKING_FILL:
        add_fill(ledger, event);
        break;
    case EVENT_FREE:
        hit(ledger, event, HABIT_FREE);
        break;
    default:
        break;
    }
    copy->is_set = false;
}
