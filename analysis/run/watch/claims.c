#include "analysis/run/watch/claims.h"

#include <stdlib.h>

#include "analysis/base/pattern.h"
#include "analysis/run/kernels/owners.h"

static struct claim *add(struct claims *claims, const struct claim_key *key,
                         const struct site *site)
{
    size_t subject = FIRST_LINE + HASH_COUNT(claims->table);
    struct claim *claim = subject <= LAST_SUBJECT ? calloc(1, sizeof(*claim)) : NULL;
    if (!claim)
        return NULL;
    claim->key = *key;
    claim->subject = (uint16_t)subject;
    claim->site = site;
    claim->is_the_users = key->kind != CLAIM_WAIT || (site && place_is_the_users(&site->place));
    HASH_ADD_KEY(claims->table, claim);
    if (HASH_HOLDS(claim))
        return claim;
    free(claim);
    return NULL;
}

static struct claim *find_or_add(struct claims *claims, struct claim_key key,
                                 const struct site *site)
{
    struct claim *claim;
    HASH_FIND_KEY(claims->table, &key, claim);
    claim = claim ? claim : add(claims, &key, site);
    claims->dropped += !claim;
    return claim;
}

/* One line of Python, or one call of a library, makes several calls, and the user fixes them
 * together. */
struct claim *claim_at(struct claims *claims, struct site *site, enum claim_kind kind)
{
    if (site && site->claims[kind])
        return site->claims[kind];
    struct claim_key key = {site, 0, kind};
    if (site && site->place.wait_switch && kind == CLAIM_WAIT)
        key = (struct claim_key){site->place.wait_switch, 0, kind};
    else if (site && site->place.python_file)
        key = (struct claim_key){site->place.python_file, site->place.python_line, kind};
    else if (site && kind == CLAIM_SETUP && site->place.entry && site->place.frame_count > 1)
        key = (struct claim_key){site->place.frames[1].library,
                                 -(int)(site->place.frames[1].offset & INT32_MAX), kind};
    struct claim *claim = find_or_add(claims, key, site);
    if (site)
        site->claims[kind] = claim;
    return claim;
}

/* A lambda or a comprehension is a part of the function that holds it. */
static const struct stack *named_frame(const struct stack *users)
{
    while (users && users->key.caller && users->key.caller->users &&
           matches_whole("{,*.}<{lambda,genexpr,listcomp,dictcomp,setcomp}>",
                         users->key.function->is.name) &&
           strcmp(users->key.caller->users->key.function->is.file, users->key.function->is.file) ==
               0)
        users = users->key.caller->users;
    return users;
}

/* The user's line that calls this frame, at most through a decorator. NULL if there is none. */
static const struct stack *calling_line(const struct stack *users)
{
    const struct stack *line = users && users->key.caller ? users->key.caller->users : NULL;
    return line && line->key.function->is.kind == FRAME_PYTHON && users->depth - line->depth <= 2
               ? line
               : NULL;
}

/* What one fix would change. NULL for a cause that is the whole process's, wherever it strikes. */
static const void *extent_of(const struct stack *stack)
{
    const struct stack *users = named_frame(stack->began ? stack->began->users : stack->users);
    switch (cause_of_stack(stack)) {
    case CAUSE_GARBAGE_COLLECTION:
    case CAUSE_GIL:
    case CAUSE_CPU_CONTENTION:
        return NULL;
    case CAUSE_COMPILATION:
        return stack->began;
    default:
        return users ? users->key.function : NULL;
    }
}

/* The functions that one line calls, as in `cutoff(order(scores))`, are one piece of work. */
static struct claim *claim_of_code(struct claims *claims, struct claim_key key,
                                   const struct stack *caller)
{
    struct claim *claim;
    HASH_FIND_KEY(claims->table, &key, claim);
    for (struct claim *other = claims->table; caller && !claim && other; other = other->hh.next)
        claim = other->caller == caller ? other : NULL;
    if (!claim && (claim = find_or_add(claims, key, NULL)))
        claim->caller = caller;
    return claim;
}

struct claim *claim_of_stack(struct claims *claims, struct stack *stack)
{
    if (stack->claim)
        return stack->claim;
    enum host_cause cause = cause_of_stack(stack);
    int kind = (int)cause;
    struct claim *pool = find_or_add(claims, (struct claim_key){NULL, kind, CLAIM_STACK}, NULL);
    stack->claim =
        claim_of_code(claims, (struct claim_key){extent_of(stack), kind, CLAIM_STACK},
                      cause == CAUSE_CODE ? calling_line(named_frame(stack->users)) : NULL);
    if (stack->claim && stack->claim != pool && cause != CAUSE_COMPILATION)
        stack->claim->pool = pool;
    return stack->claim;
}

static void count_return(struct claim *claim, struct tally *tally)
{
    claim->returns++;
    tally->turns[claim->scale].returns++;
    claim->turn_lost_ns = 0;
}

/* Polls grow seldom, so the number of a streak's returns says little about its length. */
static void extend_streaks(struct claim *claim, struct tally *tally, struct turn_streak by)
{
    for (unsigned scale = claim->scale; scale < SCALES; scale++) {
        struct turn_streak *own = &claim->streaks[scale];
        struct turn_streak *peak = &tally->peaks.streaks[scale];
        peak->returns = longer(peak->returns, own->returns += by.returns);
        peak->ns = longer(peak->ns, own->ns += by.ns);
        peak->kernels = longer(peak->kernels, own->kernels += by.kernels);
    }
}

/* Calls with no kernel between them are one return, as routine and as long as the first one's. */
void claim_occur(struct claim *claim, struct tally *tally, struct point now, uint64_t blocked_ns)
{
    struct point before = claim->last;
    uint64_t ns = before.at ? between(before.at, now.at) : 0;
    bool has_gone_on = before.at && now.kernels != before.kernels;
    claim->first_at = before.at ? claim->first_at : now.at;
    claim->last = now;
    unsigned scale = scale_of(between(2 * now.slot_ns, ns));
    memset(claim->streaks, 0, scale * sizeof(*claim->streaks));
    if (has_gone_on) {
        claim->is_routine = now.configurations == before.configurations;
        claim->turn_kernels = now.kernels - before.kernels;
    }
    if (!claim->is_routine) {
        memset(claim->streaks, 0, sizeof(claim->streaks));
        return;
    }
    claim->scale = (uint8_t)(has_gone_on ? scale : longer(scale, claim->scale));
    struct turns *turns = &tally->turns[claim->scale];
    turns->ns += ns;
    turns->kernels += now.kernels - before.kernels;
    turns->launches += now.launches - before.launches;
    turns->blocked_ns += blocked_ns;
    extend_streaks(claim, tally,
                   (struct turn_streak){has_gone_on, ns, now.kernels - before.kernels});
    if (has_gone_on)
        count_return(claim, tally);
}

/* The catalog keeps each string once, so pointers can be compared. */
bool is_same_line(const struct site *a, const struct site *b)
{
    return a && b &&
           (a == b || (a->place.python_file && a->place.python_file == b->place.python_file &&
                       a->place.python_line == b->place.python_line));
}
