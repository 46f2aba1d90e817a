#include "shim/stacks/unwind_code.h"

#include "analysis/time/units.h"

#ifdef __aarch64__

/* BL, BLR, or a BLR that authenticates. */
bool follows_call(struct peek *peek, uintptr_t address)
{
    uint32_t code = PEEK(peek, uint32_t, address - 4);
    return address % 4 == 0 && (code >> 26 == 0x25 || (code & 0xfefff000) == 0xd63f0000);
}

/* Here libc's functions save the frame pointer without needing it, so none is looked for. */
bool returns_from(struct peek *peek, uintptr_t address, uintptr_t function)
{
    (void)peek, (void)address, (void)function;
    return false;
}

uintptr_t room_made(struct peek *peek, uintptr_t start, uintptr_t end)
{
    (void)peek, (void)start, (void)end;
    return 0;
}

/* A stub is ADRP x16, LDR x17, ADD x16 and BR x17, and leaves the link register as it is. */
struct frame_rule rule_of_stub(struct peek *peek, uintptr_t code)
{
    uintptr_t start = code;
    while (code - start < 12 && (PEEK(peek, uint32_t, start) & 0x9f00001f) != 0x90000010)
        start -= 4;
    bool is_stub = PEEK(peek, uint32_t, start + 12) == 0xd61f0220;
    return (struct frame_rule){is_stub ? BASE_SP : BASE_UNKNOWN};
}

#else

/* As little-endian numbers. The last three act on rsp, with a constant of so many bits. */
enum {
    CALL = 0xe8,
    BND_PREFIX = 0xf2,
    CALL_THROUGH_SLOT = 0x15ff,
    JUMP_THROUGH_SLOT = 0x25ff,
    SUBTRACT_8 = 0xec8348,
    SUBTRACT_32 = 0xec8148,
    ADD_8 = 0xc48348,
};

#define ENDBR64 0xfa1e0ff3U

enum {
    LONGEST_PROLOGUE = 64
};

/* A direct call is E8 and four bytes. An indirect one is FF /2, in two to seven bytes. */
bool follows_call(struct peek *peek, uintptr_t address)
{
    unsigned char code[7];
    peek_bytes(peek, code, address - sizeof(code), sizeof(code));
    bool found = code[2] == CALL;
    for (size_t i = 0; i + 1 < sizeof(code); i++)
        found |= code[i] == 0xff && (code[i + 1] & 0x38) == 0x10;
    return found;
}

/* Of the instruction that ends at `end` in a relative address. */
static uintptr_t operand(struct peek *peek, uintptr_t end)
{
    return end + (uintptr_t)PEEK(peek, int32_t, end - 4);
}

/* The slot through which a stub of the PLT jumps; 0 if the code is no such stub. */
static uintptr_t slot_of_stub(struct peek *peek, uintptr_t code)
{
    code += PEEK(peek, uint32_t, code) == ENDBR64 ? 4 : 0;
    code += PEEK(peek, uint8_t, code) == BND_PREFIX;
    return PEEK(peek, uint16_t, code) == JUMP_THROUGH_SLOT ? operand(peek, code + 6) : 0;
}

static bool is_stub_for(struct peek *peek, uintptr_t stub, uintptr_t function)
{
    uintptr_t slot = slot_of_stub(peek, stub);
    return slot && PEEK(peek, uintptr_t, slot) == function;
}

struct frame_rule rule_of_stub(struct peek *peek, uintptr_t code)
{
    return (struct frame_rule){slot_of_stub(peek, code) ? BASE_SP : BASE_UNKNOWN, sizeof(uintptr_t),
                               .link = {SAVED_IN_FRAME, -sizeof(uintptr_t)}};
}

bool returns_from(struct peek *peek, uintptr_t address, uintptr_t function)
{
    uintptr_t target = operand(peek, address);
    if (PEEK(peek, uint16_t, address - 6) == CALL_THROUGH_SLOT)
        return PEEK(peek, uintptr_t, target) == function;
    return PEEK(peek, uint8_t, address - 5) == CALL &&
           (target == function || is_stub_for(peek, target, function));
}

uintptr_t room_made(struct peek *peek, uintptr_t start, uintptr_t end)
{
    for (uintptr_t at = start; at + 4 <= shorter(end, start + LONGEST_PROLOGUE); at++) {
        uint32_t code = PEEK(peek, uint32_t, at);
        if ((code & 0xffffff) == SUBTRACT_32)
            return PEEK(peek, uint32_t, at + 3);
        /* gcc subtracts 128 by adding -128, which fits in a byte. */
        if ((code & 0xffffff) == SUBTRACT_8 || code == (0x80U << 24 | ADD_8))
            return code >> 24;
    }
    return 0;
}

#endif
