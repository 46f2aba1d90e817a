#include "analysis/code/walk.h"

#include <stdlib.h>

#include "analysis/code/registers.h"

enum {
    /* Enough for a loop over the lanes of a warp, or over the bits of an index. */
    FOLLOWED_ROUNDS = 40,
    /* For a loop whose end is not known. */
    ASSUMED_ROUNDS = 8,
    /* After this many rounds in all, a loop is cut short on each entry, so that nests stay cheap.
     */
    ROUNDS_IN_ALL = 128,
    /* In these last rounds lanes also leave by every exit, so what the loop writes is doubted. */
    CLOSING_ROUNDS = 2,
    MAX_WEIGHT = 1 << 20,
};

#define NEVER INT64_MAX

struct block_state {
    unsigned visits;
    int64_t margin; /* of its branch's comparison, last time */

    /* For a loop's header. */
    int rounds, all_rounds, closing;
    bool open_ended;
    double rounds_left; /* as the counter's pace predicts */
    double weight;      /* how many rounds the present one stands for, outer loops included */
};

/* Lanes that wait to run a block. Those with the lowest `due` go first. */
struct waiting {
    int64_t due;
    int block;
    bool again;
    lanes set;
};

/* After a branch on data, and until its ways rejoin, nobody knows which of these lanes are there.
 */
struct blur {
    lanes set;
    int64_t until;
    int branch;
    double work_before;
};

struct walker {
    const struct flow *flow;
    struct registers registers;
    struct block_totals *totals;
    struct block_state *states;
    LIST_OF(struct waiting) queue;
    struct blur blur;
    int64_t steps;
    struct request_watch watch;
};

static double weight_in(const struct walker *walker, int loop)
{
    return loop == NOWHERE ? 1 : walker->states[loop].weight;
}

/* Lanes that start a loop again wait for the rest of its body, and go before what follows it. */
static void send(struct walker *walker, int from, enum way way, lanes set)
{
    int to = walker->flow->blocks[from].next[way];
    bool blurred = set & walker->blur.set;
    if (to == NOWHERE && blurred && last_of(walker->flow, from)->operation != OP_TRAP)
        walker->blur.until = NEVER;
    bool again = to <= from;
    if (!set || to == NOWHERE || (again && walker->states[to].closing == CLOSING_ROUNDS))
        return;
    const struct basic_block *target = &walker->flow->blocks[to];
    int64_t due = (int64_t)(again ? target->loop_end : to) * (MAX_LOOP_DEPTH + 1) -
                  (again ? target->depth : 0);
    if (blurred && due > walker->blur.until)
        walker->blur.until = due;
    for (int i = 0; i < walker->queue.count; i++) {
        if (walker->queue.items[i].due == due) {
            walker->queue.items[i].set |= set;
            return;
        }
    }
    APPEND(walker->queue, (struct waiting){due, to, again, set});
}

/* -1 if none of the lanes waits. */
static int first_waiting(const struct walker *walker, lanes set)
{
    const struct waiting *queue = walker->queue.items;
    int first = -1;
    for (int i = 0; i < walker->queue.count; i++)
        if (queue[i].set & set && (first < 0 || queue[i].due < queue[first].due))
            first = i;
    return first;
}

static struct doubt doubt_of(const struct walker *walker, lanes active)
{
    int first = first_waiting(walker, active);
    if (first < 0)
        return (struct doubt){0};
    const struct waiting *other = &walker->queue.items[first];
    const unsigned *visits = &walker->states[other->block].visits;
    return (struct doubt){visits, *visits, other->due, active & walker->blur.set};
}

/* The first closing round stands for all the rounds that are left out. */
static void start_round(struct walker *walker, int header, bool again)
{
    struct block_state *loop = &walker->states[header];
    if (!again)
        *loop = (struct block_state){.visits = loop->visits, .all_rounds = loop->all_rounds};
    int followed = loop->all_rounds++ > ROUNDS_IN_ALL ? 2
                   : loop->open_ended                 ? ASSUMED_ROUNDS - CLOSING_ROUNDS
                                                      : FOLLOWED_ROUNDS;
    loop->closing += loop->closing || loop->rounds >= followed;
    double left = loop->rounds_left > 0 ? loop->rounds_left : ASSUMED_ROUNDS - loop->rounds;
    loop->weight = weight_in(walker, walker->flow->blocks[header].outer_loop);
    if (loop->closing == 1 && left > 2)
        loop->weight *= left < MAX_WEIGHT ? left - 1 : MAX_WEIGHT;
    loop->rounds++;
}

static bool leaves(const struct flow *flow, int loop, int to)
{
    return to < loop || to >= flow->blocks[loop].loop_end;
}

static void predict_rounds(struct block_state *loop, struct block_state *state, int64_t margin)
{
    double pace = (double)state->margin - (double)margin;
    if (loop->rounds > 1 && pace != 0 && (double)margin / pace > 0)
        loop->rounds_left = (double)margin / pace;
    state->margin = margin;
}

/* Returns whether lanes must go this way whatever the test says, to get out of a closing loop. */
static bool watch_exit(struct walker *walker, int at, enum way way, const struct value *test,
                       lanes active)
{
    const struct basic_block *blocks = walker->flow->blocks;
    bool forced = false;
    for (int header = blocks[at].loop;
         header != NOWHERE && leaves(walker->flow, header, blocks[at].next[way]);
         header = blocks[header].outer_loop) {
        struct block_state *loop = &walker->states[header];
        forced |= loop->closing > 0;
        if ((test->unknown | test->undecided) & active)
            loop->open_ended = true;
        else if (header == blocks[at].loop)
            predict_rounds(loop, &walker->states[at], test->margin);
    }
    return forced;
}

/*
 * Where only some lanes are undecided, as in `i < n && i % 2`, they are taken to part from the
 * others: that is what the same two tests would do if they were nested.
 */
static void choose_ways(const struct value *test, lanes active, lanes sent[WAYS])
{
    lanes open = (test->unknown | test->undecided) & active;
    sent[JUMPS] = value_true(test, active);
    sent[FALLS_THROUGH] = active & ~sent[JUMPS] & ~open;
    if (open == active || test->unknown & active) {
        sent[JUMPS] |= open;
        sent[FALLS_THROUGH] |= open;
    } else {
        sent[sent[JUMPS] ? FALLS_THROUGH : JUMPS] |= open;
    }
}

static void count_branch(struct walker *walker, int at, const lanes sent[WAYS], bool on_data)
{
    struct branch_counts *counts = &walker->totals->of[at];
    bool undecided = sent[FALLS_THROUGH] & sent[JUMPS];
    bool splits = !undecided && sent[FALLS_THROUGH] && sent[JUMPS];
    counts->reached = true;
    if (on_data || (splits && (sent[FALLS_THROUGH] | sent[JUMPS]) & walker->blur.set))
        counts->on_data = true;
    else if (!undecided)
        totals_add_branch(walker->totals, at, sent,
                          weight_in(walker, walker->flow->blocks[at].loop));
}

static void end_blur(struct walker *walker)
{
    struct blur *blur = &walker->blur;
    if (!blur->set)
        return;
    struct branch_counts *counts = &walker->totals->of[blur->branch];
    double work = (walker->totals->work - blur->work_before) /
                  weight_in(walker, walker->flow->blocks[blur->branch].loop);
    counts->data_work = work > counts->data_work ? work : counts->data_work;
    *blur = (struct blur){0};
}

static void branch(struct walker *walker, int at, lanes active)
{
    const struct instruction *last = last_of(walker->flow, at);
    struct value test;
    registers_test(&walker->registers, &last->guard, &test);
    if (test.unknown & active && (last->modifiers & MOD_UNIFORM || lane_count(active) == 1))
        test = (struct value){.undecided = ALL_LANES};
    lanes sent[WAYS];
    choose_ways(&test, active, sent);
    count_branch(walker, at, sent, test.unknown & active);
    if (test.unknown & active && !walker->blur.set)
        walker->blur = (struct blur){.branch = at, .work_before = walker->totals->work};
    if (test.unknown & active)
        walker->blur.set |= active;
    for (enum way way = 0; way < WAYS; way++)
        send(walker, at, way, watch_exit(walker, at, way, &test, active) ? active : sent[way]);
}

/* A bounds check against an unknown argument is taken to pass. */
static void show_request(struct walker *walker, int at, lanes active, double weight)
{
    const struct program *program = walker->flow->program;
    const struct instruction *instruction = &program->instructions.items[at];
    const struct access *access = &instruction->access;
    lanes unknown = access->space == SPACE_OTHER ? ALL_LANES : walker->blur.set;
    struct value value;
    if (instruction->guarded) {
        registers_test(&walker->registers, &instruction->guard, &value);
        active &= value_true(&value, active) | value.unknown | value.undecided;
        unknown |= value.unknown;
    }
    if (access->space == SPACE_SHARED && access->matrix_rows)
        active &= ALL_LANES >> (WARP_SIZE - access->matrix_rows);
    if (!active)
        return;
    registers_read(&walker->registers, &program->operands.items[access->address], &value);
    bool is_known = !((unknown | value.unknown | value.undecided) & active);
    walker->watch.see(walker->watch.data, &(struct request){at, walker->totals->warp, active,
                                                            is_known ? value.in : NULL, weight});
    walker->steps -= 2;
}

static void count_run(struct block_runs *runs, lanes set, double weight)
{
    runs->all += weight;
    runs->alone += lane_count(set) == 1 ? weight : 0;
}

static void run_block(struct walker *walker, struct waiting now)
{
    const struct basic_block *block = &walker->flow->blocks[now.block];
    const struct instruction *instructions = walker->flow->program->instructions.items;
    walker->states[now.block].visits++;
    if (now.due >= walker->blur.until)
        end_blur(walker);
    if (block->loop_end)
        start_round(walker, now.block, now.again);
    totals_add_work(walker->totals, block, now.set, weight_in(walker, block->loop));
    if (walker->watch.runs)
        count_run(&walker->watch.runs[now.block], now.set, weight_in(walker, block->loop));
    struct doubt doubt = doubt_of(walker, now.set);
    for (int i = block->first; i < block->end; i++) {
        if (walker->watch.see && instructions[i].access.space)
            show_request(walker, i, now.set, weight_in(walker, block->loop));
        if (instructions[i].needed) {
            registers_execute(&walker->registers, &instructions[i], now.set, &doubt);
            walker->steps -= 1 + instructions[i].results / 2;
        }
    }
    /* Passing over an instruction, or over a place in the queue, is that much cheaper. */
    walker->steps -= 1 + (block->end - block->first + 4 * walker->queue.count) / 64;
    const struct instruction *last = last_of(walker->flow, now.block);
    if (ends_block(last) && last->guarded)
        branch(walker, now.block, now.set);
    else
        send(walker, now.block, ends_block(last) ? JUMPS : FALLS_THROUGH, now.set);
}

static void walk_warp(struct walker *walker, struct warp warp, lanes set)
{
    registers_reset(&walker->registers, warp);
    memset(walker->states, 0, (size_t)walker->flow->count * sizeof(*walker->states));
    walker->steps -= (walker->flow->count + walker->flow->program->slots) / 16;
    walker->totals->warp = warp.first_thread / WARP_SIZE;
    walker->totals->open_count = 0;
    APPEND(walker->queue, (struct waiting){.set = set});
    while (walker->queue.count && walker->steps > 0) {
        struct waiting *first = &walker->queue.items[first_waiting(walker, ALL_LANES)];
        struct waiting now = *first;
        *first = walker->queue.items[--walker->queue.count];
        run_block(walker, now);
    }
    end_blur(walker);
}

static bool walk(const struct flow *flow, struct dim block, struct trial trial,
                 struct block_totals *totals, struct request_watch watch, int64_t *steps)
{
    struct walker walker = {flow,
                            registers_of(flow->program),
                            totals,
                            ZEROED(struct block_state, flow->count),
                            .steps = *steps,
                            watch};
    int threads = (int)dim_volume(block);
    for (int first = 0; first < threads && walker.steps > 0; first += WARP_SIZE)
        walk_warp(&walker, (struct warp){block, first, trial},
                  threads - first >= WARP_SIZE ? ALL_LANES : (1U << (threads - first)) - 1);
    registers_free(&walker.registers);
    free(walker.states);
    free(walker.queue.items);
    *steps = walker.steps;
    return walker.steps > 0;
}

bool walk_block(const struct flow *flow, struct dim block, struct trial trial,
                struct block_totals *totals, int64_t *steps)
{
    return walk(flow, block, trial, totals, (struct request_watch){0}, steps);
}

bool walk_requests(const struct flow *flow, struct dim block, struct trial trial,
                   struct request_watch watch, int64_t *steps)
{
    struct block_totals totals = {ZEROED(struct branch_counts, flow->count)};
    bool finished = walk(flow, block, trial, &totals, watch, steps);
    free(totals.of);
    return finished;
}
