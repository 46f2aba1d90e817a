/* Reads .eh_frame_hdr and .eh_frame, trusting no byte of them. */
#pragma once

#include "shim/os/peek.h"

/* Where the caller's value of a register is. Offsets wrap around, so that no input overflows. */
struct saved {
    enum {
        SAVED_IN_PLACE,
        SAVED_IN_FRAME,
        SAVED_BY_FP,
        SAVED_ELSEWHERE,
    } where;
    uintptr_t offset; /* from the CFA, or from the frame pointer */
};

/* The canonical frame address (CFA), which is the caller's stack pointer, is base plus offset. */
struct frame_rule {
    enum {
        BASE_UNKNOWN,
        BASE_SP,
        BASE_FP,
        BASE_STORED, /* the CFA is stored at that offset from the frame pointer */
    } base;
    uintptr_t offset;
    struct saved fp, link; /* the latter is the return address */
    uintptr_t function;    /* where it starts */
    uintptr_t base_since;  /* the place in its prologue that made this register the base */
};

/* `table` is the address of an .eh_frame_hdr. The base is unknown if no rule can be had. */
struct frame_rule frame_rule_at(struct peek *peek, uintptr_t table, uintptr_t code);
