#include "shim/stacks/unwind.h"

#include "shim/driver/call.h"
#include "shim/os/objects.h"
#include "shim/os/sanitizers.h"
#include "shim/stacks/unwind_code.h"
#include "shim/stacks/unwind_tables.h"

enum {
    FRAME_ALIGNMENT = 16,
    /* Beside its variables, a frame holds up to five registers, and the arguments of a call. */
    MOST_PUSHED = 80,
};

/* One walk. Without a peek it is of the calling thread's own stack, which cannot change. */
struct walk {
    struct peek *peek;
    const struct stack_copy *copy;
    struct known_places *known;
};

#ifdef __aarch64__
/* A signed return address has its signature in the other bits. */
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1)
#else
#define ADDRESS_BITS UINT64_MAX
#endif

struct table_search {
    uintptr_t code, table;
};

/* The list of segments is safe to read only during the visit. */
static bool note_table(const struct object *object, void *data)
{
    struct table_search *search = data;
    bool holds_code = false;
    search->table = 0;
    for (int i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        uintptr_t start = object->base + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            search->table = start;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            holds_code |= search->code - start < segment->p_memsz;
    }
    return holds_code;
}

static bool find_table(const struct walk *walk, struct table_search *search)
{
    if (!walk->peek)
        return objects_search(note_table, search);
    begin_calling_out();
    bool found = objects_visit(note_table, search);
    end_calling_out();
    return found;
}

/* An address in no object is not remembered, since a library may yet be loaded there. */
static struct known_place place_of(const struct walk *walk, uintptr_t address)
{
    struct known_place *known =
        &walk->known->places[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PLACE_BITS)];
    struct known_place place = {address, hot.unload_epoch};
    if (known->address == address && known->epoch == place.epoch)
        return *known;
    struct table_search search = {address - 1};
    if (!find_table(walk, &search))
        return place;
    place.follows_call = follows_call(walk->peek, address);
    if (search.table)
        place.rule = frame_rule_at(walk->peek, search.table, search.code);
    if (!peek_has_failed(walk->peek))
        *known = place;
    return place;
}

/* 0 if it lies beyond the copy: the thread has moved on, so the stack itself would mislead. */
static uintptr_t stack_word(const struct walk *walk, uintptr_t address)
{
    const struct stack_copy *copy = walk->copy;
    if (!copy)
        return PEEK(walk->peek, uintptr_t, address);
    size_t offset = address - copy->start;
    bool is_copied = offset < copy->length && copy->length - offset >= sizeof(uintptr_t);
    return is_copied ? PEEK(NULL, uintptr_t, (uintptr_t)copy->bytes + offset) : 0;
}

/*
 * The kernel does not tell a blocked thread's frame pointer, which some builds of libc need. It
 * points just below the return address. Variables, this function's and its caller's, hold those of
 * old calls, so only the first one past the variables can count. 0 if it is not found.
 */
static uintptr_t find_fp(const struct walk *walk, struct registers now,
                         const struct frame_rule *rule)
{
    uintptr_t lowest = now.sp + room_made(walk->peek, rule->base_since, now.pc);
    for (uintptr_t pushed = -lowest % FRAME_ALIGNMENT; pushed <= MOST_PUSHED;
         pushed += FRAME_ALIGNMENT) {
        uintptr_t address = stack_word(walk, lowest + pushed + sizeof(uintptr_t));
        if (place_of(walk, address).follows_call)
            return returns_from(walk->peek, address, rule->function) ? lowest + pushed : 0;
    }
    return 0;
}

static uintptr_t cfa_of(const struct walk *walk, struct registers now,
                        const struct frame_rule *rule)
{
    uintptr_t base = rule->base == BASE_SP ? now.sp : rule->base == BASE_UNKNOWN ? 0 : now.fp;
    uintptr_t place = base + rule->offset;
    if (!base || place < now.sp)
        return 0;
    return rule->base == BASE_STORED ? stack_word(walk, place) : place;
}

/* What a register, which now holds `value`, held in the caller of the frame that ends at `cfa`. */
static uintptr_t restored(const struct walk *walk, struct saved saved, uintptr_t value,
                          struct registers now, uintptr_t cfa)
{
    if (saved.where == SAVED_IN_PLACE)
        return value;
    uintptr_t slot = (saved.where == SAVED_BY_FP ? now.fp : cfa) + saved.offset;
    return saved.where != SAVED_ELSEWHERE && slot >= now.sp && slot < cfa ? stack_word(walk, slot)
                                                                          : 0;
}

static struct registers caller_of(const struct walk *walk, struct registers now,
                                  const struct frame_rule *rule)
{
    if (rule->base == BASE_FP && !now.fp && walk->peek)
        now.fp = find_fp(walk, now, rule);
    uintptr_t cfa = cfa_of(walk, now, rule);
    if (!cfa || cfa < now.sp || cfa % sizeof(uintptr_t))
        return (struct registers){0};
    uintptr_t fp = restored(walk, rule->fp, now.fp, now, cfa);
    uintptr_t pc = restored(walk, rule->link, now.link, now, cfa) & ADDRESS_BITS;
    return (struct registers){pc, cfa, fp};
}

/* Assembly code often has wrong tables, so an address counts only if a call precedes it. */
static size_t walk_from(const struct walk *walk, struct registers registers, struct code_range stop,
                        uintptr_t *addresses, size_t most)
{
    size_t count = 0;
    while (count < most && registers.pc && registers.pc - stop.start >= stop.end - stop.start) {
        bool is_interrupted = count == 0 && walk->peek;
        uintptr_t address = registers.pc + is_interrupted;
        struct known_place place = place_of(walk, address);
        if (count && !place.follows_call)
            break;
        /* Linkers give the PLT no table, or an expression. A loop of short calls is often there. */
        if (is_interrupted && place.rule.base == BASE_UNKNOWN)
            place.rule = rule_of_stub(walk->peek, registers.pc);
        addresses[count++] = address;
        registers = caller_of(walk, registers, &place.rule);
    }
    return count;
}

size_t unwind(struct peek *peek, struct registers registers, const struct stack_copy *copy,
              uintptr_t *addresses, size_t most)
{
    static struct known_places known;
    peek_afresh(peek);
    size_t count = walk_from(&(struct walk){peek, copy, &known}, registers, (struct code_range){0},
                             addresses, most);
    return peek->is_refused ? 0 : count;
}

/* Asking for the frame's address makes the compiler keep the caller's frame pointer there. */
__attribute__((noinline)) size_t unwind_own(struct known_places *known, struct code_range stop,
                                            uintptr_t *addresses, size_t most)
{
    struct registers caller = {(uintptr_t)__builtin_return_address(0) & ADDRESS_BITS,
                               (uintptr_t)__builtin_dwarf_cfa(),
                               *(const uintptr_t *)__builtin_frame_address(0)};
    return walk_from(&(struct walk){.known = known}, caller, stop, addresses, most);
}
