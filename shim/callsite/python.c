#include "shim/callsite/python.h"

#include <stdlib.h>

#include "analysis/base/hash.h"
#include "analysis/run/kernels/owners.h"
#include "analysis/time/units.h"
#include "shim/callsite/python_files.h"
#include "shim/driver/call.h"
#include "shim/os/objects.h"
#include "shim/process/gaps.h"

enum {
    DEEPEST_FRAME = 200
};

/* Offsets in each version's private structs, on 64-bit builds. -1: there is none. */
static const struct layout {
    int minor;
    bool free_threaded;
    int thread_frame, indirect_frame;       /* PyThreadState; _PyCFrame */
    int previous, code, instruction, owner; /* the frame */
    int code_file, code_instructions;       /* PyCodeObject */
    int ascii_text, compact_text, kind_bit; /* str */
    int copy_index, code_copies;            /* where threads have their own copies of the code */
} layouts[] = {
    {10, false, 24, -1, 24, 32, 96, -1, 104, -1, 48, 72, 2, -1, -1},
    {11, false, 56, 8, 48, 32, 56, -1, 112, 184, 48, 72, 2, -1, -1},
    {12, false, 56, 0, 8, 0, 56, 70, 112, 192, 40, 56, 2, -1, -1},
    {13, false, 72, -1, 8, 0, 56, 70, 112, 200, 40, 56, 2, -1, -1},
    {14, false, 72, -1, 8, 0, 56, 74, 112, 208, 40, 56, 2, -1, -1},
    {15, false, 72, -1, 8, 0, 56, 74, 112, 208, 40, 56, 2, -1, -1},
    {13, true, 72, -1, 8, 0, 56, 70, 128, 216, 56, 72, 2, -1, -1},
    {14, true, 72, -1, 8, 0, 56, 78, 128, 232, 56, 72, 8, 72, 224},
};

/* The same in all of them, but that a free-threaded object starts with a longer header. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    STR_STATE = 32,
    LONGER_HEADER = 16,
    FIRST_COPY = 8,
    INSTRUCTION_BYTES = 2,
    FIRST_OWNER_WITHOUT_CODE = 3,
    REFERENCE_TAGS = 3,
    BYTES_TEXT = 32,
};

struct python {
    const struct layout *layout; /* NULL without an interpreter that is known */
    int (*is_running)(void);
    const char *(*this_thread)(void);
    int (*line_at)(const void *code, int offset);
    const void *code_type, *str_type;
    int (*location_at)(const void *code, int offset, int *line, int *column, int *last_line,
                       int *last_column);
};

#define FIELD(type, object, offset) (*(type const *)((const char *)(object) + (offset)))
#define OBJECT_FIELD(type, object, offset) \
    FIELD(type, object, (offset) + (python.layout->free_threaded ? LONGER_HEADER : 0))

/* Layouts change between pre-releases. */
static const struct layout *layout_of(const struct object *object, const char *version)
{
    char *end;
    bool free_threaded = object_symbol(object, "_Py_DecRefShared", NULL);
    if (strncmp(version, "3.", 2) != 0 ||
        (free_threaded && !object_symbol(object, "PyCode_Addr2Location", NULL)))
        return NULL;
    long minor = strtol(version + 2, &end, 10);
    end += strspn(end, ".0123456789+");
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == minor && layouts[i].free_threaded == free_threaded && *end == ' ')
            return &layouts[i];
    return NULL;
}

static bool read_if_python(const struct object *object, void *data)
{
    const char *(*version)(void) = object_symbol(object, "Py_GetVersion", NULL);
    if (!version)
        return false;
    struct python found = {
        NULL,
        object_symbol(object, "Py_IsInitialized", NULL),
        object_symbol(object, "PyGILState_GetThisThreadState", NULL),
        object_symbol(object, "PyCode_Addr2Line", NULL),
        object_symbol(object, "PyCode_Type", NULL),
        object_symbol(object, "PyUnicode_Type", NULL),
        object_symbol(object, "PyCode_Addr2Location", NULL),
    };
    if (found.is_running && found.this_thread && found.line_at && found.code_type && found.str_type)
        found.layout = layout_of(object, version());
    *(struct python *)data = found;
    return true;
}

static struct python python;
static atomic_uint looked_in_epoch; /* plus one */

/* Looks once. After a dlclose it makes sure that the interpreter is still there. */
static bool find_python(void)
{
    static atomic_flag looking = ATOMIC_FLAG_INIT;
    unsigned epoch = hot.unload_epoch + 1;
    if (looked_in_epoch != epoch) {
        if (atomic_flag_test_and_set(&looking))
            return false;
        struct python found = {0};
        objects_search(read_if_python, &found);
        if (found.code_type != python.code_type) {
            python_files_start();
            python = found;
        }
        looked_in_epoch = epoch;
        atomic_flag_clear(&looking);
    }
    return python.is_running && python.this_thread && python.is_running();
}

struct characters {
    const void *data;
    size_t count, width;
};

static struct characters characters_of(const void *string)
{
    unsigned state = OBJECT_FIELD(unsigned, string, STR_STATE) >> python.layout->kind_bit;
    bool compact = state >> 3 & 1;
    bool ascii = state >> 4 & 1;
    if (!compact)
        return (struct characters){"", 0, 1};
    return (struct characters){
        (const char *)string + (ascii ? python.layout->ascii_text : python.layout->compact_text),
        OBJECT_FIELD(size_t, string, OBJECT_LENGTH), state & 7};
}

static void add_utf8(struct text *out, uint32_t code)
{
    /* Python keeps the bytes of a name that is not UTF-8 as these surrogates. */
    if (code < 0x80 || (code >= 0xdc80 && code <= 0xdcff)) {
        text_add_bytes(out, &(char){(char)(code & 0xff)}, 1);
        return;
    }
    size_t length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(0xff00U >> length | code);
    text_add_bytes(out, bytes, length);
}

void python_add_file(struct text *out, const void *file)
{
    struct characters name = characters_of(file);
    for (size_t i = 0; i < name.count; i++)
        add_utf8(out, name.width == 1   ? ((const uint8_t *)name.data)[i]
                      : name.width == 2 ? ((const uint16_t *)name.data)[i]
                                        : ((const uint32_t *)name.data)[i]);
}

static enum python_owner owner_of_file(const void *file)
{
    char buffer[512];
    struct characters name = characters_of(file);
    if (name.width == 1)
        return python_owner_of(name.data);
    struct text text = TEXT_IN(buffer);
    python_add_file(&text, file);
    return python_owner_of(buffer);
}

/* NULL for a frame that only marks an entry from C. */
static const void *code_of(const void *frame)
{
    const struct layout *layout = python.layout;
    if (layout->owner >= 0 && FIELD(char, frame, layout->owner) >= FIRST_OWNER_WITHOUT_CODE)
        return NULL;
    const void *code =
        (const void *)(FIELD(uintptr_t, frame, layout->code) & ~(uintptr_t)REFERENCE_TAGS);
    if (!code || OBJECT_FIELD(const void *, code, OBJECT_TYPE) != python.code_type)
        return NULL;
    const void *file = FIELD(const void *, code, layout->code_file);
    return OBJECT_FIELD(const void *, file, OBJECT_TYPE) == python.str_type ? code : NULL;
}

/* Another thread may replace the list of copies at any time, though never this thread's copy. */
static const char *instructions_of(const void *frame, const char *code)
{
    const struct layout *layout = python.layout;
    int index = layout->copy_index < 0 ? 0 : FIELD(int, frame, layout->copy_index);
    if (!index)
        return code + layout->code_instructions;
    const void *_Atomic const *list = (const void *)(code + layout->code_copies);
    for (;;) {
        const void *copies = *list;
        const char *copy = FIELD(const char *_Atomic, copies, FIRST_COPY + index * 8);
        if (copies == *list)
            return copy;
    }
}

static int offset_in(const void *frame, const void *code)
{
    const struct layout *layout = python.layout;
    if (layout->code_instructions < 0)
        return FIELD(int, frame, layout->instruction) * INSTRUCTION_BYTES;
    return (int)(FIELD(const char *, frame, layout->instruction) - instructions_of(frame, code));
}

/*
 * PyCode_Addr2Line also looks at what a tracer has attached to the code, which free threads may be
 * changing. The other call reads only a table that never changes.
 */
static int line_number(const void *code, int offset)
{
    int line = 0;
    int unused;
    if (!python.layout->free_threaded)
        return python.line_at(code, offset);
    python.location_at(code, offset, &line, &unused, &unused, &unused);
    return line;
}

/* Code that has been freed may be followed by other code at its address, which differs in these. */
static uint64_t identity_of(const void *code, uint64_t file_hash)
{
    enum {
        ENDS_BYTES = 32
    };
    /* The name lies between the file and the table of lines, and from 3.11 on a longer one too. */
    int fields = python.layout->minor == 10 ? 2 : 3;
    const char *table = FIELD(const char *, code, python.layout->code_file + fields * 8);
    size_t length = OBJECT_FIELD(size_t, table, OBJECT_LENGTH);
    size_t some = shorter(length, ENDS_BYTES);
    const char *bytes = &OBJECT_FIELD(char, table, BYTES_TEXT);
    uint64_t marks[] = {(uintptr_t)code,
                        (uintptr_t)table,
                        length,
                        file_hash,
                        (uint64_t)line_number(code, -1),
                        hash_bytes(bytes, some),
                        hash_bytes(bytes + length - some, some)};
    uint64_t identity = 0;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        identity = hash_mix(identity ^ marks[i]);
    return identity;
}

/* Python reads its table of lines from the start each time, which is slow far into long code. */
static int remembered_line(const void *code, int offset, uint64_t file_hash)
{
    enum {
        NEAR_OFFSET = 256,
        LINE_BITS = 24,
    };
    static _Atomic uint64_t lines[1024]; /* each has the top of its key above its line */
    if (offset < NEAR_OFFSET)
        return line_number(code, offset);
    uint64_t key = hash_mix(identity_of(code, file_hash) + (uint64_t)offset);
    _Atomic uint64_t *place = &lines[key % COUNT_OF(lines)];
    uint64_t known = atomic_load_explicit(place, memory_order_relaxed);
    if (known >> LINE_BITS == key >> LINE_BITS)
        return (int)(known % (1 << LINE_BITS));
    int line = line_number(code, offset);
    if (line >= 0 && line < 1 << LINE_BITS)
        atomic_store_explicit(place, key >> LINE_BITS << LINE_BITS | (uint64_t)line,
                              memory_order_relaxed);
    return line;
}

/* A frame that has code, and how many such lie below it. */
struct level_of_stack {
    const void *frame, *code;
    int depth;
};

static struct python_line line_of(struct level_of_stack at)
{
    const void *file = FIELD(const void *, at.code, python.layout->code_file);
    struct characters name = characters_of(file);
    uint64_t file_hash = hash_bytes(name.data, name.count * name.width);
    int line = remembered_line(at.code, offset_in(at.frame, at.code), file_hash);
    return (struct python_line){file, line, at.depth, hash_mix(file_hash << 32 | (uint32_t)line)};
}

static const void *innermost_frame(void)
{
    const void *thread = find_python() ? python.this_thread() : NULL;
    if (thread && !python.layout)
        note_gap(GAP_PYTHON);
    if (!thread || !python.layout)
        return NULL;
    const void *frame = FIELD(const void *, thread, python.layout->thread_frame);
    if (frame && python.layout->indirect_frame >= 0)
        return FIELD(const void *, frame, python.layout->indirect_frame);
    return frame;
}

static struct python_line line_above(struct level_of_stack at, struct level_of_stack innermost)
{
    struct python_line line = line_of(at);
    line.key += at.depth ? hash_mix(line_of(innermost).key) : 0;
    return line;
}

struct python_line python_find_line(void)
{
    static atomic_bool has_own_code;
    struct level_of_stack innermost = {0};
    struct level_of_stack in_package = {0};
    struct level_of_stack at = {innermost_frame()};
    for (; at.frame && at.depth < DEEPEST_FRAME;
         at.frame = FIELD(const void *, at.frame, python.layout->previous)) {
        if (!(at.code = code_of(at.frame)))
            continue;
        innermost = at.depth ? innermost : at;
        enum python_owner owner =
            owner_of_file(FIELD(const void *, at.code, python.layout->code_file));
        if (owner == OWN_CODE) {
            if (!has_own_code)
                has_own_code = true;
            return line_above(at, innermost);
        }
        in_package = owner == PACKAGE_CODE && !in_package.code ? at : in_package;
        at.depth++;
    }
    /* With no code of the user's in the whole process, an installed program is the user's program.
     */
    if (in_package.code && !has_own_code)
        return line_above(in_package, innermost);
    /* Otherwise it is a library's own thread, and nothing on it is the user's to change. */
    innermost.depth = DEEP_IN_PACKAGE;
    return innermost.code ? line_of(innermost) : (struct python_line){0};
}
