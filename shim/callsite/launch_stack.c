#include "shim/callsite/launch_stack.h"

#include "analysis/run/kernels/owners.h"
#include "analysis/run/stacks/operators.h"
#include "shim/callsite/operator_index.h"
#include "shim/callsite/python.h"
#include "shim/callsite/sites.h"
#include "shim/os/clock.h"
#include "shim/os/sanitizers.h"
#include "shim/process/identity.h"
#include "shim/stacks/python_stacks.h"
#include "shim/stacks/python_threads.h"
#include "shim/stacks/unwind.h"

enum {
    /* Attention's math path reaches cuBLAS through some 90 frames of PyTorch's dispatcher. */
    DEEPEST_LAUNCH = 192
};

/* Whoever has set `is_reading` owns this. */
static struct reading {
    struct stack_tree tree;
    struct python_stacks python;
    struct known_places places;
    struct operator_index operators;
    struct peek peek;
    uintptr_t backward_thread; /* the PyThreadState that was last found in backward() */
    struct code_range interpreter;
    unsigned epoch;
    /* What each return address was found to be. Both functions may be NULL. */
    struct native_frame {
        uintptr_t address, offset;
        const struct function *library, *operator_function;
    } frames[1 << PLACE_BITS];
    uintptr_t addresses[DEEPEST_LAUNCH];
} * reading;

static atomic_bool is_reading;
static bool reads_other_threads;

void launch_stack_start(const struct start *start)
{
    reads_other_threads = start->settings.stacks;
}

void launch_stack_after_fork(void)
{
    reading = NULL;
    is_reading = false;
}

static const struct function *operator_function_at(const struct object *object, uintptr_t address)
{
    char name[128];
    struct text text = TEXT_IN(name);
    const char *symbol = operator_at(&reading->operators, object, address - 1);
    if (!symbol)
        return NULL;
    add_operator_name(&text, symbol);
    return tree_function(&reading->tree, (struct function_key){name, "", FRAME_OPERATOR});
}

/* The address is on this thread's stack, so its object cannot be unloaded meanwhile. */
static const struct native_frame *frame_at(uintptr_t address)
{
    struct native_frame *frame = &reading->frames[hash_place(address, COUNT_OF(reading->frames))];
    struct object object;
    if (frame->address == address)
        return frame;
    *frame = (struct native_frame){address};
    if (!object_at((const void *)(address - 1), &object) || object_is_shim(&object))
        return frame;
    const char *path = object.path[0] ? object.path : identity_program();
    struct word build_id = object_build_id(&object);
    frame->offset = address - object.base;
    frame->library =
        tree_function(&reading->tree, (struct function_key){build_id.s, path, FRAME_NATIVE,
                                                            is_users_library(path)});
    frame->operator_function = operator_function_at(&object, address);
    return frame;
}

/* Of a library's own frames, the one at which the program entered it is enough. */
static bool push_libraries(size_t count, struct stack **stack)
{
    while (count--) {
        const struct native_frame *frame = frame_at(reading->addresses[count]);
        bool is_wanted = frame->library && (frame->library->is.is_users || !*stack ||
                                            (*stack)->key.function != frame->library);
        if (is_wanted && !tree_push(&reading->tree, stack, frame->library, frame->offset))
            return false;
    }
    return true;
}

/* The dispatcher enters one operator several times. */
static bool push_operators(size_t count, struct stack **stack)
{
    while (count--) {
        const struct function *function = frame_at(reading->addresses[count])->operator_function;
        if (function && !(*stack && (*stack)->key.function == function) &&
            !tree_push(&reading->tree, stack, function, 0))
            return false;
    }
    return true;
}

static struct stack *if_in_backward(const struct stack_request *request, uintptr_t state)
{
    struct stack *stack = NULL;
    bool is_in = state && python_stack_push(request, state, &stack) && stack &&
                 activity_of_frame(stack) == IN_BACKWARD;
    reading->backward_thread = is_in ? state : 0;
    return is_in ? stack : NULL;
}

static struct stack *stack_of_backward(struct stack_request request)
{
    request.reader = (struct python_reader){python_found(), &reading->peek};
    if (!reads_other_threads || !request.reader.python || reading->peek.is_refused)
        return NULL;
    struct stack *stack = if_in_backward(&request, reading->backward_thread);
    peek_afresh(&reading->peek);
    return stack ? stack : if_in_backward(&request, python_thread_in_backward(request.reader));
}

/* Operators beyond the interpreter's frames belong to an outer line of Python. */
static void find_interpreter(const struct python *python)
{
    struct object object;
    if (reading->epoch != hot.unload_epoch) {
        reading->epoch = hot.unload_epoch;
        reading->interpreter = (struct code_range){0};
        memset(reading->frames, 0, sizeof(reading->frames));
    }
    if (python && !reading->interpreter.end && object_at(python->this_thread, &object))
        reading->interpreter = (struct code_range){object.start, object.end};
}

static struct stack *read_stack(bool is_autograd_thread)
{
    struct python *python = python_find();
    struct stack_request request = {{python}, &reading->python, &reading->tree, clock_ns()};
    uintptr_t state = python && python->layout ? python_own_state(python) : 0;
    struct stack *stack = is_autograd_thread ? stack_of_backward(request) : NULL;
    if (state && !python_stack_push(&request, state, &stack))
        return NULL;
    find_interpreter(python);
    size_t count =
        unwind_own(&reading->places, stack ? reading->interpreter : (struct code_range){0},
                   reading->addresses, DEEPEST_LAUNCH);
    /* Under Python, a library's own thread has no line that the user knows. */
    bool is_native = !stack && !sites_are_in_python();
    return (!is_native || push_libraries(count, &stack)) && push_operators(count, &stack) ? stack
                                                                                          : NULL;
}

struct stack *launch_stack_read(bool is_autograd_thread)
{
    if (atomic_exchange(&is_reading, true))
        return NULL;
    hide_from_sanitizer();
    struct stack *stack =
        reading || (reading = calloc(1, sizeof(*reading))) ? read_stack(is_autograd_thread) : NULL;
    show_to_sanitizer();
    is_reading = false;
    return stack;
}
