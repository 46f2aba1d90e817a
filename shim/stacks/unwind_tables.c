#include "shim/stacks/unwind_tables.h"

enum {
#ifdef __aarch64__
    DWARF_FP = 29,
    DWARF_LINK = 30,
    DWARF_SP = 31,
#else
    DWARF_FP = 6,
    DWARF_SP = 7,
    DWARF_LINK = 16,
#endif
    LONGEST_ENTRY = 16 << 10,
    MOST_REMEMBERED = 8,
    /* Pairs of signed 32-bit offsets from the header, which is what all linkers write. */
    SORTED_TABLE = 0x3b,
    /* DW_OP_* */
    OP_DEREF = 0x06,
    OP_FP_PLUS = 0x70 + DWARF_FP,
};

/* DW_CFA_*. The last three carry an operand in their low six bits. */
enum operation {
    NOP = 0x00,
    ADVANCE_LOC1 = 0x02,
    ADVANCE_LOC2 = 0x03,
    ADVANCE_LOC4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_EXTENDED_SF = 0x11,
    NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE = 0x2e,
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

/* After a failure it gives zeros, which end every loop. */
struct cursor {
    struct peek *peek;
    uintptr_t at, end;
    bool has_failed;
};

/* The state of the tables' program, whose rule holds from `location` on. */
struct machine {
    uintptr_t location, code_unit, data_unit;
    unsigned encoding;
    struct frame_rule rule, initial, remembered[MOST_REMEMBERED];
    size_t depth;
};

static void skip(struct cursor *in, uint64_t bytes)
{
    in->has_failed |= bytes > in->end - in->at || peek_has_failed(in->peek);
    in->at += in->has_failed ? 0 : bytes;
}

static uint64_t fixed(struct cursor *in, size_t bytes)
{
    uint64_t value = 0;
    skip(in, bytes);
    if (!in->has_failed)
        peek_bytes(in->peek, &value, in->at - bytes, bytes);
    return value;
}

static uint64_t leb128(struct cursor *in, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        uint64_t byte = fixed(in, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && byte & 0x40 ? value | UINT64_MAX << (shift + 7) : value;
    }
    in->has_failed = true;
    return 0;
}

/* Only counts and lengths are used, so the sign and the base of a DW_EH_PE_* do not matter. */
static uint64_t encoded(struct cursor *in, uint64_t encoding)
{
    static const unsigned char sizes[8] = {8, 0, 2, 4, 8};
    in->has_failed |= !sizes[encoding & 7];
    return fixed(in, sizes[encoding & 7]);
}

static struct cursor entry_at(struct peek *peek, uintptr_t address)
{
    uint32_t length = PEEK(peek, uint32_t, address);
    return (struct cursor){peek, address + 4, address + 4 + length, length > LONGEST_ENTRY};
}

static uintptr_t offset_from(struct peek *peek, uintptr_t table, uintptr_t address)
{
    return table + (uintptr_t)PEEK(peek, int32_t, address);
}

/* The entry (FDE) of the last function that starts at or before `code`. */
static struct cursor find_entry(struct peek *peek, uintptr_t table, uintptr_t code,
                                uintptr_t *start)
{
    unsigned char head[4];
    peek_bytes(peek, head, table, sizeof(head));
    struct cursor in = {peek, table + 4, table + 20, head[0] != 1 || head[3] != SORTED_TABLE};
    encoded(&in, head[1]);
    uint64_t low = 0;
    for (uint64_t high = (uint32_t)encoded(&in, head[2]); low < high;) {
        uint64_t middle = (low + high) / 2;
        if (offset_from(peek, table, in.at + 8 * middle) <= code)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return (struct cursor){peek, .has_failed = true};
    *start = offset_from(peek, table, in.at + 8 * low - 8);
    return entry_at(peek, offset_from(peek, table, in.at + 8 * low - 4));
}

/* Leaves the cursor at the instructions of a common entry (CIE). A signal's frame, 'S', fails. */
static void read_common(struct cursor *in, struct machine *machine)
{
    uint64_t id = fixed(in, 4);
    uint64_t version = fixed(in, 1);
    uint64_t first_letter = fixed(in, 1);
    struct cursor letters = *in;
    while (fixed(in, 1))
        ;
    machine->code_unit = leb128(in, false);
    machine->data_unit = leb128(in, true);
    uint64_t link = fixed(in, 1);
    in->has_failed |= id || (version | 2) != 3 || first_letter != 'z' || link != DWARF_LINK;
    uint64_t length = leb128(in, false);
    struct cursor data = *in;
    for (uint64_t letter; !data.has_failed && (letter = fixed(&letters, 1));)
        if (letter == 'R')
            machine->encoding = (unsigned)fixed(&data, 1);
        else if (letter == 'P')
            encoded(&data, fixed(&data, 1));
        else if (letter == 'L')
            skip(&data, 1);
        else
            data.has_failed = letter != 'B';
    in->has_failed |= data.has_failed;
    skip(in, length);
}

/*
 * A function that aligns its stack beyond 16 bytes, as every product in cuBLASLt does, has rules
 * that are expressions. Only gcc's are read: an offset from the frame pointer, and then `ending`.
 */
static bool read_fp_expression(struct cursor *in, uint64_t ending, uintptr_t *offset)
{
    uint64_t length = leb128(in, false);
    struct cursor own = *in;
    skip(in, length);
    own.end = in->at;
    bool starts_at_fp = fixed(&own, 1) == OP_FP_PLUS;
    *offset = leb128(&own, true);
    return starts_at_fp && (!ending || fixed(&own, 1) == ending) && !own.has_failed &&
           own.at == own.end;
}

static void set_saved(struct cursor *in, struct machine *machine, enum operation operation,
                      uint64_t number)
{
    struct saved saved = {operation == SAME_VALUE ? SAVED_IN_PLACE : SAVED_ELSEWHERE};
    if (operation == OFFSET || operation == OFFSET_EXTENDED || operation == OFFSET_EXTENDED_SF)
        saved = (struct saved){SAVED_IN_FRAME,
                               leb128(in, operation == OFFSET_EXTENDED_SF) * machine->data_unit};
    else if (operation == RESTORE || operation == RESTORE_EXTENDED)
        saved = number == DWARF_FP ? machine->initial.fp : machine->initial.link;
    else if (operation == REGISTER)
        leb128(in, false);
    else if (operation == EXPRESSION && read_fp_expression(in, 0, &saved.offset))
        saved.where = SAVED_BY_FP;
    if (number == DWARF_FP)
        machine->rule.fp = saved;
    if (number == DWARF_LINK)
        machine->rule.link = saved;
    /* As in longjmp: the CFA is then not the caller's stack pointer. */
    in->has_failed |= number == DWARF_SP;
}

static void set_cfa(struct cursor *in, struct machine *machine, enum operation operation)
{
    struct frame_rule *rule = &machine->rule;
    if (operation == DEF_CFA_EXPRESSION)
        rule->base = read_fp_expression(in, OP_DEREF, &rule->offset) ? BASE_STORED : BASE_UNKNOWN;
    if (operation == DEF_CFA || operation == DEF_CFA_REGISTER) {
        uint64_t number = leb128(in, false);
        rule->base = number == DWARF_SP ? BASE_SP : number == DWARF_FP ? BASE_FP : BASE_UNKNOWN;
        rule->base_since = machine->location;
    }
    if (operation == DEF_CFA || operation == DEF_CFA_OFFSET)
        rule->offset = leb128(in, false);
}

static void execute(struct cursor *in, struct machine *machine)
{
    uint64_t byte = fixed(in, 1);
    enum operation operation = (enum operation)(byte & 0xc0 ? byte & 0xc0 : byte);
    if (operation == ADVANCE_LOC)
        machine->location += (byte & 0x3f) * machine->code_unit;
    else if (operation >= ADVANCE_LOC1 && operation <= ADVANCE_LOC4)
        machine->location += fixed(in, 1U << (operation - ADVANCE_LOC1)) * machine->code_unit;
    else if (operation == OFFSET || operation == RESTORE)
        set_saved(in, machine, operation, byte & 0x3f);
    else if ((operation >= OFFSET_EXTENDED && operation <= REGISTER) || operation == EXPRESSION ||
             operation == OFFSET_EXTENDED_SF)
        set_saved(in, machine, operation, leb128(in, false));
    else if (operation >= DEF_CFA && operation <= DEF_CFA_EXPRESSION)
        set_cfa(in, machine, operation);
    else if (operation == REMEMBER_STATE && machine->depth < MOST_REMEMBERED)
        machine->remembered[machine->depth++] = machine->rule;
    else if (operation == RESTORE_STATE && machine->depth)
        machine->rule = machine->remembered[--machine->depth];
    else if (operation == GNU_ARGS_SIZE)
        leb128(in, false);
    else
        in->has_failed |= operation != NOP && operation != NEGATE_RA_STATE;
}

static bool run_to(struct cursor *in, struct machine *machine, uintptr_t code)
{
    while (!in->has_failed && in->at != in->end && machine->location <= code)
        execute(in, machine);
    return !in->has_failed && !peek_has_failed(in->peek);
}

struct frame_rule frame_rule_at(struct peek *peek, uintptr_t table, uintptr_t code)
{
    struct machine machine = {0};
    struct cursor own = find_entry(peek, table, code, &machine.location);
    machine.rule.function = machine.location;
    uint64_t distance = fixed(&own, 4);
    if (!distance)
        return (struct frame_rule){BASE_UNKNOWN};
    struct cursor common = entry_at(peek, own.at - 4 - distance);
    read_common(&common, &machine);
    encoded(&own, machine.encoding);
    bool covers = code - machine.location < encoded(&own, machine.encoding);
    skip(&own, leb128(&own, false));
    if (!covers || !run_to(&common, &machine, code))
        return (struct frame_rule){BASE_UNKNOWN};
    machine.initial = machine.rule;
    return run_to(&own, &machine, code) ? machine.rule : (struct frame_rule){BASE_UNKNOWN};
}
