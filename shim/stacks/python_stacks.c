#include "shim/stacks/python_stacks.h"

#include "analysis/time/units.h"
#include "shim/stacks/python_files.h"

enum {
    /* Up to half of the readings fail in code that makes many short calls. */
    TRIES = 16,
    /*
     * A reading takes longer than a short call does, so it can join the frames of two moments into
     * a stack that never was. Such a stack does not come this many times more in a row.
     */
    CONFIRMATIONS = 4,
};

/* Returns false if the frame cannot be a real one. */
static bool look_up(const struct stack_request *request, struct python_frame frame,
                    struct known_frame *known)
{
    char file[1024];
    char name[256];
    struct text file_text = TEXT_IN(file);
    struct text name_text = TEXT_IN(name);
    struct python_reader reader = request->reader;
    if (!python_is_code(reader, frame.code))
        return false;
    python_add_file(&file_text, reader, frame.code);
    python_add_name(&name_text, reader, frame.code);
    known->line = python_line_of(reader, frame, hash_bytes(file, file_text.length));
    known->is_generator = python_is_generator(reader, frame.code);
    if (known->line < 0 || peek_has_failed(reader.peek))
        return false;
    bool is_users = python_is_users(python_owner_of(file));
    /* The interpreter has frames of its own, as round a call of __init__. */
    bool is_left_out = !known->line && !is_users;
    known->function =
        is_left_out ? NULL
                    : tree_function(request->tree,
                                    (struct function_key){name, file, FRAME_PYTHON, is_users});
    bool has_room = known->function || !is_users;
    known->function =
        known->function && !known->function->known->is_wrapper ? known->function : NULL;
    return has_room;
}

/* Other code may come to lie at the same address, so an answer is kept for one second at most. */
static const struct known_frame *known_frame_of(const struct stack_request *request,
                                                struct python_frame frame)
{
    struct known_frame now = {frame.code, frame.instruction,
                              .second = (uint16_t)(request->now / SECOND)};
    struct known_frame *known =
        &request->memory
             ->known[hash_mix(hash_mix(frame.code) ^ frame.instruction) % REMEMBERED_FRAMES];
    if (known->code == now.code && known->instruction == now.instruction &&
        known->second == now.second)
        return known;
    if (!look_up(request, frame, &now))
        return NULL;
    *known = now;
    return known;
}

/* The frames are all copied before any is looked up, so that they are as near to one moment as can
 * be. */
static bool copy_frames(const struct stack_request *request, uintptr_t state, size_t *count)
{
    peek_afresh(request->reader.peek);
    uintptr_t at = python_first_frame(request->reader, state);
    for (size_t steps = 0; at && steps < DEEPEST_STACK; steps++) {
        struct python_frame frame = python_next_frame(request->reader, &at);
        if (frame.has_ended)
            return false;
        request->memory->frames[*count] = frame;
        *count += frame.code != 0;
    }
    return !at && !peek_has_failed(request->reader.peek);
}

static bool read_once(const struct stack_request *request, uintptr_t state, struct seen_stack *seen)
{
    size_t count = 0;
    if (!copy_frames(request, state, &count))
        return false;
    for (seen->count = 0; count;) {
        const struct known_frame *known = known_frame_of(request, request->memory->frames[--count]);
        /* A generator that has just yielded has no caller. */
        if (!known || (known->is_generator && !seen->count))
            return false;
        if (!known->function)
            continue;
        seen->frames[seen->count++] = (struct seen_frame){known->function, known->line};
        if (ends_stack(known->function->known->activity))
            break;
    }
    return true;
}

static bool read_whole(const struct stack_request *request, uintptr_t state,
                       struct seen_stack *seen)
{
    for (int i = 0; i < TRIES && !peek_is_refused(request->reader.peek); i++)
        if (read_once(request, state, seen))
            return true;
    return false;
}

/* Moves `*stack` on over the frames that the tree has already, and returns how many those are. */
static size_t follow_known(const struct stack_tree *tree, const struct seen_stack *seen,
                           struct stack **stack)
{
    size_t depth = 0;
    for (; depth < seen->count; depth++) {
        const struct seen_frame *frame = &seen->frames[depth];
        struct stack *next =
            tree_find(tree, (struct stack_key){*stack, frame->function, (uint64_t)frame->line});
        if (!next)
            break;
        *stack = next;
    }
    return depth;
}

/* The innermost frame that they share may have moved on to another line. */
static size_t shared_depth(const struct seen_stack *a, const struct seen_stack *b)
{
    size_t depth = 0;
    while (depth < a->count && depth < b->count &&
           a->frames[depth].function == b->frames[depth].function &&
           (!depth || a->frames[depth - 1].line == b->frames[depth - 1].line))
        depth++;
    return depth;
}

/* Frames that are not confirmed are left off, and their time goes to their caller's line. */
bool python_stack_push(const struct stack_request *request, uintptr_t state, struct stack **stack)
{
    struct seen_stack *first = &request->memory->first;
    struct seen_stack *again = &request->memory->again;
    if (!read_whole(request, state, first))
        return false;
    size_t known = follow_known(request->tree, first, stack);
    size_t depth = first->count;
    for (int i = 0; request->reader.peek && i < CONFIRMATIONS && depth > known; i++)
        depth = read_whole(request, state, again) ? shorter(depth, shared_depth(first, again)) : 0;
    for (size_t i = known; i < depth; i++)
        if (!tree_push(request->tree, stack, first->frames[i].function,
                       (uint64_t)first->frames[i].line))
            return false;
    return known || depth || !first->count;
}
