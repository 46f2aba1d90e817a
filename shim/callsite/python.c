#include "shim/callsite/python.h"

#include "analysis/run/kernels/owners.h"
#include "analysis/time/units.h"
#include "shim/process/gaps.h"
#include "shim/stacks/python_files.h"
#include "shim/stacks/python_threads.h"

enum {
    DEEPEST_FRAME = 200,
    /* Tensor.backward, autograd.backward and the engine's entry. */
    FRAMES_OF_BACKWARD = 3,
};

/* A frame that has code, and how many such lie below it. */
struct level_of_stack {
    struct python_frame frame;
    int depth;
    enum python_owner owner;
    uint64_t file_hash;
};

struct walk {
    struct python_reader reader;
    uintptr_t next;
    int steps, depth;
};

static struct walk walk_from(struct python_reader reader, uintptr_t state)
{
    return (struct walk){reader, python_first_frame(reader, state)};
}

static bool next_level(struct walk *walk, struct level_of_stack *level)
{
    while (walk->next && walk->depth < DEEPEST_FRAME && walk->steps++ < 2 * DEEPEST_FRAME) {
        struct python_frame frame = python_next_frame(walk->reader, &walk->next);
        if (!python_is_code(walk->reader, frame.code))
            continue;
        char file[512];
        struct text text = TEXT_IN(file);
        python_add_file(&text, walk->reader, frame.code);
        enum python_owner owner = python_owner_of(file);
        bool may_be_named = owner != PLUMBING || !walk->depth;
        *level = (struct level_of_stack){frame, walk->depth++, owner,
                                         may_be_named ? hash_bytes(file, text.length) : 0};
        return true;
    }
    return false;
}

static struct python_line line_of(struct python_reader reader, struct level_of_stack at)
{
    int line = python_line_of(reader, at.frame, at.file_hash);
    line = line < 0 ? 0 : line;
    return (struct python_line){
        reader, at.frame.code, 0, line, at.depth, hash_mix(at.file_hash << 32 | (uint32_t)line)};
}

static struct python_line line_in(struct python_reader reader, uintptr_t state)
{
    struct level_of_stack innermost = {0};
    struct level_of_stack named = {.owner = PLUMBING};
    struct walk walk = walk_from(reader, state);
    for (struct level_of_stack at; named.owner != OWN_CODE && next_level(&walk, &at);) {
        innermost = at.depth ? innermost : at;
        named = at.owner < named.owner ? at : named;
    }
    if (!innermost.frame.code)
        return (struct python_line){0};
    struct python_line line = line_of(reader, innermost);
    /* Otherwise it is a library's own thread, and nothing on it is the user's to change. */
    if (!python_is_users(named.owner)) {
        line.package_depth = DEEP_IN_PACKAGE;
    } else if (named.depth) {
        uint64_t inner_key = line.key;
        line = line_of(reader, named);
        line.key += hash_mix(inner_key);
    }
    line.state = state;
    return line;
}

struct python_line python_find_line(void)
{
    struct python *python = python_find();
    if (python && !python->layout && python->this_thread())
        note_gap(GAP_PYTHON);
    uintptr_t state = python && python->layout ? python_own_state(python) : 0;
    return state ? line_in((struct python_reader){python}, state) : (struct python_line){0};
}

/* Also adds the frame to `words`, if the function has a switch. */
static const struct known_function *known_function_at(struct python_reader reader,
                                                      struct level_of_stack at, struct text *words)
{
    struct text file = {0};
    struct text name = {0};
    python_add_file(&file, reader, at.frame.code);
    python_add_name(&name, reader, at.frame.code);
    const struct known_function *known =
        known_function(file.length ? file.data : "", name.length ? name.data : "");
    bool applies = known->wait_switch && (!known->waits_itself || !at.depth);
    if (words && applies)
        text_addf(words, "%s (%s:%d)", name.data, base_name(file.data), line_of(reader, at).line);
    text_free(&file);
    text_free(&name);
    return known;
}

static bool is_in_backward(struct python_reader reader, uintptr_t state)
{
    struct walk walk = walk_from(reader, state);
    struct level_of_stack at;
    return next_level(&walk, &at) && at.owner != OWN_CODE &&
           known_function_at(reader, at, NULL)->activity == IN_BACKWARD;
}

uintptr_t python_thread_in_backward(struct python_reader reader)
{
    uintptr_t found = 0;
    int count = 0;
    uintptr_t state = reader.python ? python_newest_thread(reader) : 0;
    for (int i = 0; state && i < MOST_PYTHON_THREADS;
         i++, state = python_older_thread(reader, state)) {
        bool is_in = is_in_backward(reader, state);
        found = is_in ? state : found;
        count += is_in;
        /* Any other thread may be running, and its frames anything. */
        reader.peek->has_failed = false;
    }
    return count == 1 ? found : 0;
}

/* That thread is blocked until the calling one has finished its work, so its frames stand still. */
struct python_line python_find_backward(struct peek *peek)
{
    struct python_reader reader = {python_found(), peek};
    uintptr_t state = python_thread_in_backward(reader);
    struct python_line line = state ? line_in(reader, state) : (struct python_line){0};
    line.package_depth = (int)between(FRAMES_OF_BACKWARD, (uint64_t)line.package_depth);
    return peek->has_failed ? (struct python_line){0} : line;
}

static void find_switch(const struct python_line *line, struct place *place, struct text *within)
{
    struct walk walk = walk_from(line->reader, line->state);
    for (struct level_of_stack at;
         !within->length && next_level(&walk, &at) && at.depth < line->package_depth;) {
        const char *wait_switch = known_function_at(line->reader, at, within)->wait_switch;
        place->wait_switch = within->length ? wait_switch : NULL;
    }
}

void python_describe(const struct python_line *line, struct place *place,
                     struct python_words *words)
{
    if (!line->code)
        return;
    python_add_file(&words->file, line->reader, line->code);
    python_add_name(&words->function, line->reader, line->code);
    if (line->reader.peek)
        text_add(&words->within, BACKWARD_PASS);
    else
        find_switch(line, place, &words->within);
    place->python_file = words->file.data;
    place->python_function = words->function.data;
    place->python_line = line->line;
    place->package_depth = line->package_depth;
    place->within = words->within.data;
}

void python_words_free(struct python_words *words)
{
    text_free(&words->file);
    text_free(&words->function);
    text_free(&words->within);
}
