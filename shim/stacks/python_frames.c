#include "shim/stacks/python_frames.h"

#include "analysis/base/hash.h"
#include "analysis/time/units.h"
#include "shim/stacks/python_lines.h"

/* The same in every version, but that a free-threaded object starts with a longer header. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    STR_STATE = 32,
    BYTES_TEXT = 32,
    LONGER_HEADER = 16,
    FIRST_COPY = 8,
    INSTRUCTION_BYTES = 2,
    FIRST_OWNER_WITHOUT_CODE = 3,
    LAST_OWNER = 4,
    REFERENCE_TAGS = 3,
    GENERATOR_FLAGS = 0x20 | 0x80 | 0x200,
};

/* No real name or table is longer, and a false one must not take long to read. */
enum {
    LONGEST_NAME = 4096,
    LONGEST_TABLE = 1 << 22,
};

#define FIELD(type, address, offset) PYTHON_FIELD(reader, type, address, offset)
#define HEADER (reader.python->layout->free_threaded ? LONGER_HEADER : 0)
#define CODE_FIELD(type, address, name) FIELD(type, address, reader.python->layout->code.name)

uintptr_t python_first_frame(struct python_reader reader, uintptr_t state)
{
    const struct python_layout *layout = reader.python->layout;
    uintptr_t frame = FIELD(uintptr_t, state, layout->thread.frame);
    return frame && layout->thread.indirect_frame >= 0
               ? FIELD(uintptr_t, frame, layout->thread.indirect_frame)
               : frame;
}

struct python_frame python_next_frame(struct python_reader reader, uintptr_t *at)
{
    const struct python_layout *layout = reader.python->layout;
    uintptr_t frame = *at;
    *at = FIELD(uintptr_t, frame, layout->frame.previous);
    int owner = layout->frame.owner < 0 ? 0 : FIELD(uint8_t, frame, layout->frame.owner);
    if (owner >= FIRST_OWNER_WITHOUT_CODE)
        return (struct python_frame){.has_ended = owner > LAST_OWNER};
    uintptr_t code = FIELD(uintptr_t, frame, layout->frame.code) & ~(uintptr_t)REFERENCE_TAGS;
    return (struct python_frame){
        code,
        layout->code.instructions < 0 ? FIELD(uint32_t, frame, layout->frame.instruction)
                                      : FIELD(uintptr_t, frame, layout->frame.instruction),
        layout->frame.copy < 0 ? 0 : FIELD(int, frame, layout->frame.copy),
        !code || (layout->frame.state >= 0 && FIELD(char, frame, layout->frame.state))};
}

static bool has_type(struct python_reader reader, uintptr_t object, uintptr_t type)
{
    return object && FIELD(uintptr_t, object, HEADER + OBJECT_TYPE) == type;
}

bool python_is_code(struct python_reader reader, uintptr_t code)
{
    return has_type(reader, code, reader.python->code_type);
}

bool python_is_generator(struct python_reader reader, uintptr_t code)
{
    return CODE_FIELD(int, code, flags) & GENERATOR_FLAGS;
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

static void add_ascii(struct text *out, struct peek *peek, uintptr_t address, size_t count)
{
    char bytes[128];
    for (size_t done = 0, some; done < count; done += some) {
        some = shorter(count - done, sizeof(bytes));
        peek_bytes(peek, bytes, address + done, some);
        text_add_bytes(out, bytes, some);
    }
}

/* A subclass of str keeps its characters elsewhere, and adds nothing. */
static void add_string(struct text *out, struct python_reader reader, uintptr_t string)
{
    const struct python_layout *layout = reader.python->layout;
    if (!has_type(reader, string, reader.python->str_type))
        return;
    unsigned state = FIELD(unsigned, string, HEADER + STR_STATE) >> layout->str.kind_bit;
    bool is_compact = state >> 3 & 1;
    bool is_ascii = state >> 4 & 1;
    size_t width = shorter(state & 7, sizeof(uint32_t));
    size_t count =
        is_compact ? shorter(FIELD(size_t, string, HEADER + OBJECT_LENGTH), LONGEST_NAME) : 0;
    if (is_ascii) {
        add_ascii(out, reader.peek, string + (unsigned)layout->str.ascii_text, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t code = 0;
        peek_bytes(reader.peek, &code, string + (unsigned)layout->str.compact_text + i * width,
                   width);
        add_utf8(out, code);
    }
}

void python_add_file(struct text *out, struct python_reader reader, uintptr_t code)
{
    add_string(out, reader, CODE_FIELD(uintptr_t, code, file));
}

void python_add_name(struct text *out, struct python_reader reader, uintptr_t code)
{
    add_string(out, reader, CODE_FIELD(uintptr_t, code, name));
}

/* Another thread may replace the list of copies at any time, though never this thread's copy. */
static uintptr_t instructions_of(struct python_reader reader, struct python_frame frame)
{
    if (!frame.copy)
        return frame.code + (unsigned)reader.python->layout->code.instructions;
    uintptr_t copies = CODE_FIELD(uintptr_t, frame.code, copies);
    uintptr_t copy = FIELD(uintptr_t, copies, FIRST_COPY + (uintptr_t)frame.copy * sizeof(copy));
    atomic_signal_fence(memory_order_seq_cst);
    return CODE_FIELD(uintptr_t, frame.code, copies) == copies ? copy : 0;
}

/* In bytes. A frame that has yet to start is one instruction before its first. */
static int64_t offset_of(struct python_reader reader, struct python_frame frame)
{
    if (reader.python->layout->code.instructions < 0)
        return (int64_t)(int32_t)frame.instruction * INSTRUCTION_BYTES;
    return (int64_t)(frame.instruction - instructions_of(reader, frame));
}

int python_line_of(struct python_reader reader, struct python_frame frame, uint64_t file_hash)
{
    uintptr_t bytes = CODE_FIELD(uintptr_t, frame.code, line_table);
    struct line_table table = {reader.peek, bytes + HEADER + BYTES_TEXT,
                               shorter(FIELD(size_t, bytes, HEADER + OBJECT_LENGTH), LONGEST_TABLE),
                               CODE_FIELD(int, frame.code, first_line),
                               reader.python->layout->minor == 10};
    int64_t offset = offset_of(reader, frame);
    if (offset < -INSTRUCTION_BYTES || offset > INT32_MAX || table.first_line < 0)
        return -1;
    return offset < 0 || !table.first_line || !table.length
               ? table.first_line
               : line_table_find(&table, (uint32_t)offset, hash_mix(file_hash ^ frame.code));
}
