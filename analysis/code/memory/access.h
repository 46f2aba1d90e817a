/* What an instruction's mnemonic says of its use of memory. */
#pragma once

#include "analysis/code/lexer.h"

enum space {
    SPACE_NONE, /* parameters, constants and local memory count as none */
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_OTHER, /* a generic address, a texture, or lanes that the hardware assigns */
};

enum access_kind {
    ACCESS_LOAD,
    ACCESS_STORE,
    ACCESS_ATOMIC,
};

struct access {
    enum space space;
    enum access_kind kind;
    uint8_t bytes;       /* for each lane */
    uint8_t matrix_rows; /* of ldmatrix and stmatrix: only so many lanes give an address */
    bool is_copy;        /* of cp.async: its second address counts, and its size comes after that */
    bool is_combined;    /* an atomic that the assembler issues once for lanes with one address */
    int address;         /* among the program's operands */
    int64_t offset;
};

const char *space_name(enum space space);
const char *access_kind_name(enum access_kind kind);
/* Leaves the address, and a copy's size, to the caller. */
struct access access_decode(struct span mnemonic);
