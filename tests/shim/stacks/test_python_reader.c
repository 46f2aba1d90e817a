/* The reader of other threads' frames, on a made-up interpreter whose memory cannot be trusted. */
#include <criterion/criterion.h>
#include <pthread.h>
#include <sys/mman.h>

#include "analysis/time/units.h"
#include "shim/stacks/python_stacks.h"
#include "shim/stacks/python_threads.h"

enum {
    DEPTH = 12,
    PAGES = 4,
    READINGS = 20000,
};

struct string {
    uintptr_t count, type, length, hash, state;
    char text[24];
};

struct code {
    uintptr_t count, type;
    int flags, first_line;
    struct string *file, *name;
    void *line_table;
    uint16_t instructions[8];
};

struct made_frame {
    struct made_frame *previous;
    struct code *code;
    uint16_t *instruction;
    uint8_t owner;
};

static struct interpreter {
    struct {
        uintptr_t previous, next, handle;
        struct made_frame *frame;
    } thread;
    uintptr_t threads, gil, gc;
    struct {
        uintptr_t count, type, length, hash;
        uint8_t entries[12];
    } table;
    struct level {
        struct made_frame frame;
        struct code code;
        struct string file, name;
        char apart[1000];
    } levels[DEPTH];
} * memory;

_Static_assert(sizeof(*memory) <= (size_t)PAGES * PEEK_PAGE_BYTES, "it fits its pages");

static const struct python_layout layout = {
    12, false, {16, 24, -1}, {0, 8, 16, 24, -1, -1}, {16, 20, 24, 32, 40, 48, -1}, {40, 56, 2}};
static struct python python = {&layout, {32, 48, 0, 4, 40}, .code_type = 0xc0de, .str_type = 0x57};
static struct peek peek;
static struct python_stacks stacks;
static struct stack_tree tree;

static struct string ascii(const char *text)
{
    struct string string = {1, python.str_type, strlen(text), .state = 1 << 2 | 1 << 5 | 1 << 6};
    memcpy(string.text, text, string.length);
    return string;
}

/* Each function starts at line 100, and its second instruction is two lines on. */
static void build(void)
{
    static const uint8_t entries[] = {0x80 | 10 << 3, 0, 0, 0x80 | 12 << 3 | 6, 0, 0};
    memcpy(memory->table.entries, entries, memory->table.length = sizeof(entries));
    for (struct level *level = memory->levels; level < memory->levels + DEPTH; level++) {
        level->file = ascii("train.py");
        level->name = ascii((char[]){(char)('a' + (level - memory->levels)), 0});
        level->code =
            (struct code){1, python.code_type, 0, 100, &level->file, &level->name, &memory->table};
        level->frame = (struct made_frame){level > memory->levels ? &level[-1].frame : NULL,
                                           &level->code, level->code.instructions + 1};
    }
    memory->thread.frame = &memory->levels[DEPTH - 1].frame;
    memory->threads = (uintptr_t)memory;
}

static void start(void)
{
    memory = mmap(NULL, (size_t)PAGES * PEEK_PAGE_BYTES, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(memory, MAP_FAILED);
    python.interpreter = (uintptr_t)memory;
    build();
}

TestSuite(python_reader, .init = start);

/* Each reading is a second later, so that nothing is remembered. NULL if the stack is dropped. */
static struct stack *read_stack(void)
{
    static uint64_t now;
    struct stack *stack = NULL;
    struct stack_request request = {{&python, &peek}, &stacks, &tree, now += SECOND};
    return python_stack_push(&request, (uintptr_t)memory, &stack) ? stack : NULL;
}

static void assert_whole(const struct stack *stack)
{
    cr_assert(stack);
    cr_assert_eq(stack->depth, DEPTH);
    cr_assert_str_eq(stack->key.function->is.name, "l");
    cr_assert_eq(stack->key.line, 102);
}

Test(python_reader, a_stack_that_stands_still_is_read_whole)
{
    assert_whole(read_stack());
}

#define DROPS(name, change)           \
    Test(python_reader, drops_##name) \
    {                                 \
        change;                       \
        cr_assert_null(read_stack()); \
    }

DROPS(a_circle_of_frames, memory->levels[2].frame.previous = &memory->levels[5].frame)
DROPS(a_generator_without_a_caller, memory->levels[0].code.flags = 0x20)
DROPS(a_frame_outside_its_code, memory->levels[3].frame.instruction += 4000)
DROPS(a_frame_whose_code_is_something_else, memory->levels[3].code.type = python.str_type)
DROPS(a_caller_that_is_unmapped, memory->levels[3].frame.previous = (void *)64)

static atomic_bool is_over;

/* Words become small numbers, noise, or pointers to anywhere within; and whole pages come and go.
 */
static void *scramble(void *unused)
{
    for (uint64_t turn = 0; !is_over; turn++) {
        uint64_t noise = hash_mix(hash_mix(turn));
        struct level *level = &memory->levels[noise % DEPTH];
        volatile uintptr_t *word =
            noise >> 8 & 7
                ? (uintptr_t *)level + (noise >> 16) % (offsetof(struct level, apart) / 8)
                : (uintptr_t *)memory + (noise >> 16) % (offsetof(struct interpreter, levels) / 8);
        uintptr_t values[] = {noise >> 58, noise,
                              (uintptr_t)memory + (noise >> 32) % sizeof(*memory),
                              (uintptr_t)&memory->levels[(noise >> 40) % DEPTH]};
        *word = values[noise >> 24 & 3];
        char *page = (char *)memory + (noise >> 28) % PAGES * PEEK_PAGE_BYTES;
        mprotect(page, PEEK_PAGE_BYTES, turn % 8 ? PROT_READ | PROT_WRITE : PROT_NONE);
        mprotect(page, PEEK_PAGE_BYTES, PROT_READ | PROT_WRITE);
        if (turn % 4 == 0)
            build();
    }
    return unused;
}

Test(python_reader, survives_memory_that_changes_and_vanishes)
{
    static struct python_threads threads;
    struct python_reader reader = {&python, &peek};
    pthread_t thread;
    assert_whole(read_stack());
    cr_assert_eq(pthread_create(&thread, NULL, scramble, NULL), 0);
    for (int i = 0; i < READINGS; i++) {
        read_stack();
        python_threads_refresh(&threads, reader, (uint64_t)i * MILLISECOND);
        python_gil(reader);
        python_collection(reader);
    }
    is_over = true;
    pthread_join(thread, NULL);
    build();
    assert_whole(read_stack());
}
