#include "analysis/run/busy/ties.h"

#include "analysis/run/busy/uses.h"
#include "analysis/run/stacks/operators.h"

/* What the forward uses of one operator, or of one with one shape, have in common. */
struct source {
    UT_hash_handle hh;
    uint64_t key;
    struct stack *place; /* NULL if nothing */
    bool is_on_line;     /* and not just in that frame's function */
    bool has_gradient;
};

/* The products of a gradient have the sizes of the forward one, in another order. */
static uint64_t key_of(const char *name, const struct product *product)
{
    const struct shape *shape = product ? &product->key.shape : &(struct shape){0};
    return family_of_operator(name) ^
           (hash_mix(shape->m) + hash_mix(shape->n) + hash_mix(shape->k));
}

/* The same for the frames of one call of one function, whatever their lines; 0 for NULL. */
static uint64_t key_of_call(const struct stack *frame)
{
    return frame ? hash_mix((uintptr_t)frame->key.caller) ^ frame->key.function->key : 0;
}

static void narrow(struct source *source, struct stack *other)
{
    struct stack *own = source->place;
    while (own && other && own != other) {
        if (own->key.caller == other->key.caller && own->key.function == other->key.function)
            break;
        if (own->depth >= other->depth)
            own = own->key.caller;
        else
            other = other->key.caller;
    }
    source->is_on_line = own == other && (source->is_on_line || own != source->place);
    source->place = other ? own : NULL;
}

static struct source *find(struct source *sources, uint64_t key)
{
    struct source *source;
    HASH_FIND_KEY(sources, &key, source);
    return source;
}

static void add_source(struct source **sources, uint64_t key, struct stack *place)
{
    struct source *source = find(*sources, key);
    if (source) {
        narrow(source, place);
    } else if ((source = malloc(sizeof(*source)))) {
        *source = (struct source){.key = key, place, true};
        HASH_ADD_KEY(*sources, source);
        unless_unlisted(source, HASH_HOLDS(source));
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): `frame` is a name that is being declared
#define FOR_EACH_OPERATOR(frame, use)                  \
    for (const struct stack *frame = (use)->key.stack; \
         frame && frame->key.function->is.kind == FRAME_OPERATOR; frame = frame->key.caller)
// NOLINTEND(bugprone-macro-parentheses)

static bool may_be_forward(const struct use *use)
{
    return use->operator_name && (use->phase == PHASE_FORWARD || use->phase == NO_PHASE);
}

/* Marks a call of a function from within which a backward pass was started. */
static void add_anchors(struct source **sources, const struct use *use)
{
    for (const struct stack *frame = use->key.stack; frame; frame = frame->key.caller)
        if (frame->key.function->is.kind == FRAME_PYTHON)
            add_source(sources, key_of_call(frame), NULL);
}

/*
 * The innermost of those on its stack; 0 if there is none. A warm-up or an evaluation runs the same
 * operators as the training step does, but under another.
 */
static uint64_t anchor_of(struct source *sources, const struct use *use)
{
    const struct stack *frame = use->key.stack;
    while (frame && !find(sources, key_of_call(frame)))
        frame = frame->key.caller;
    return key_of_call(frame);
}

/* Any of the operators on its stack may be the one that made the node. */
static void add_sources(struct source **sources, const struct use *use)
{
    uint64_t anchor = anchor_of(*sources, use);
    FOR_EACH_OPERATOR (frame, use) {
        const char *name = frame->key.function->is.name;
        add_source(sources, key_of(name, NULL) + anchor, use->place);
        if (use->key.product)
            add_source(sources, key_of(name, use->key.product) + anchor, use->place);
    }
}

static struct source *nearest_source(struct source *sources, const struct use *use)
{
    uint64_t key = key_of(use->operator_name, use->key.product);
    for (const struct stack *frame = use->key.stack;; frame = frame->key.caller) {
        struct source *source = find(sources, key + key_of_call(frame));
        if (source || !frame)
            return source;
    }
}

static bool is_gradient(const struct use *use)
{
    return use->operator_name && is_autograd_node(use->operator_name);
}

static bool is_caller_of(const struct stack *caller, const struct stack *stack)
{
    while (stack && stack != caller)
        stack = stack->key.caller;
    return stack;
}

/* A line that also leads to backward() says no more than the line of backward() does. */
static void tie(struct source *sources, struct use *use)
{
    struct source *source = nearest_source(sources, use);
    if (!source)
        return;
    source->has_gradient = true;
    struct stack *place = source->place;
    struct stack *exact = place && !source->is_on_line ? place->key.caller : place;
    struct stack *line = exact ? exact->users : NULL;
    use->line = line && !is_caller_of(line, use->key.stack) ? line : use->key.stack->users;
    use->place = place && !is_caller_of(place, use->key.stack) ? place : NULL;
}

/* A loss that is worked out beside the model is in no forward(), but has a gradient. */
static void find_phase(struct source *sources, struct use *use)
{
    uint64_t anchor = anchor_of(sources, use);
    FOR_EACH_OPERATOR (frame, use) {
        const struct source *source =
            find(sources, key_of(frame->key.function->is.name, use->key.product) + anchor);
        use->phase = source && source->has_gradient ? PHASE_FORWARD : use->phase;
    }
}

void ties_refresh(struct run *run)
{
    struct use *uses = run->busy.uses;
    struct source *sources = NULL;
    if (run->busy.tied_uses == HASH_COUNT(uses))
        return;
    run->busy.tied_uses = HASH_COUNT(uses);
    for (const struct use *use = uses; use; use = use->hh.next)
        if (is_gradient(use))
            add_anchors(&sources, use);
    for (const struct use *use = uses; use; use = use->hh.next)
        if (may_be_forward(use))
            add_sources(&sources, use);
    for (struct use *use = uses; use; use = use->hh.next)
        if (is_gradient(use))
            tie(sources, use);
    for (struct use *use = uses; use; use = use->hh.next)
        if (may_be_forward(use))
            find_phase(sources, use);
    HASH_FREE_ALL(sources);
}
