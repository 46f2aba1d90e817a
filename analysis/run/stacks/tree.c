#include "analysis/run/stacks/tree.h"

#include "analysis/run/stacks/operators.h"

static bool has_room(unsigned count, unsigned most, bool matters)
{
    return count < (matters ? most - 1 : most / 4 * 3);
}

static bool matters(struct function_key is, const struct known_function *known)
{
    return is.kind >= FRAME_MARK || (is.is_users && is.kind == FRAME_PYTHON) || known->file;
}

static uint64_t hash_string(uint64_t hash, const char *string)
{
    do
        hash = hash_mix(hash ^ (unsigned char)*string);
    while (*string++);
    return hash;
}

const struct function *tree_function(struct stack_tree *tree, struct function_key is)
{
    uint64_t key = hash_string(hash_string(is.kind << 8 | is.is_users, is.name), is.file);
    struct function *function;
    HASH_FIND_KEY(tree->functions, &key, function);
    if (function)
        return function;
    const struct known_function *known =
        known_function(is.file, is.kind == FRAME_NATIVE ? NULL : is.name);
    unsigned count = HASH_COUNT(tree->functions);
    size_t name_bytes = strlen(is.name) + 1;
    size_t file_bytes = strlen(is.file) + 1;
    if (!has_room(count, MAX_FUNCTIONS, matters(is, known)) ||
        !(function = malloc(sizeof(*function) + name_bytes + file_bytes)))
        return NULL;
    *function = (struct function){.key = key, is, known, (uint16_t)count};
    function->is.name = memcpy(function->names, is.name, name_bytes);
    function->is.file = memcpy(function->names + name_bytes, is.file, file_bytes);
    HASH_ADD_KEY(tree->functions, function);
    return unless_unlisted(function, HASH_HOLDS(function));
}

struct stack *tree_find(const struct stack_tree *tree, struct stack_key key)
{
    struct stack *stack;
    HASH_FIND_KEY(tree->stacks, &key, stack);
    return stack;
}

/* An optimiser may call the model, and a backward pass may run the forward one again. */
static enum phase phase_of(const struct stack *stack, enum phase callers)
{
    const struct function *function = stack->key.function;
    if (callers == PHASE_BACKWARD ||
        (function->is.kind == FRAME_OPERATOR && is_autograd_node(function->is.name)))
        return PHASE_BACKWARD;
    if (cause_of_stack(stack) == CAUSE_DATA_LOADING)
        return PHASE_DATA;
    return function->known->phase ? function->known->phase : callers;
}

static void inherit(struct stack *stack)
{
    const struct stack *caller = stack->key.caller ? stack->key.caller : &(struct stack){0};
    const struct function *function = stack->key.function;
    const struct activity_info *outer = activity_info(caller->activity);
    const struct activity_info *own = activity_info(activity_of_frame(stack));
    stack->depth = caller->depth + 1;
    stack->activity =
        (uint8_t)(own->rank >= outer->rank ? activity_of_frame(stack) : caller->activity);
    stack->trainer = function->known->trainer ? (uint8_t)function->known->trainer : caller->trainer;
    stack->phase = (uint8_t)phase_of(stack, caller->phase);
    stack->users = function->is.is_users ? stack : caller->users;
    bool begins = activity_info(stack->activity)->cause != outer->cause;
    stack->began = begins ? stack : caller->began;
}

bool tree_push(struct stack_tree *tree, struct stack **stack, const struct function *function,
               uint64_t line)
{
    struct stack_key key = {*stack, function, line};
    struct stack *node = tree_find(tree, key);
    unsigned count = HASH_COUNT(tree->stacks);
    bool is_needed = matters(function->is, function->known);
    if (!node && has_room(count, MAX_STACKS, is_needed) && (node = calloc(1, sizeof(*node)))) {
        node->key = key;
        node->number = (uint16_t)(count + 1);
        inherit(node);
        HASH_ADD_KEY(tree->stacks, node);
        node = unless_unlisted(node, HASH_HOLDS(node));
    }
    *stack = node ? node : *stack;
    return node || !is_needed;
}

bool tree_push_mark(struct stack_tree *tree, struct stack **stack, enum activity mark,
                    const char *name)
{
    const struct function *function =
        tree_function(tree, (struct function_key){name ? name : activity_info(mark)->mark, "",
                                                  FRAME_MARK, .mark = mark});
    return function && tree_push(tree, stack, function, 0);
}

bool is_at_site(const struct stack *stack, const struct site *site)
{
    const struct stack *users = stack->users;
    return users && site && site->place.python_file &&
           users->key.line == (uint64_t)site->place.python_line &&
           strcmp(users->key.function->is.file, site->place.python_file) == 0;
}
