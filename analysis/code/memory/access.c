#include "analysis/code/memory/access.h"

#include "analysis/base/text.h"

enum {
    MATRIX_ROWS = 8,
    MATRIX_ROW_BYTES = 16,
};

/* By the start of the mnemonic. The first that fits holds. */
static const struct form {
    const char *start;
    struct access access;
    bool is_whole; /* the rest of the mnemonic adds nothing */
} forms[] = {
    {"st.async.", {SPACE_NONE}, true},
    {"st.bulk", {SPACE_NONE}, true},
    {"red.async.", {SPACE_NONE}, true},
    {"ld.", {SPACE_OTHER, ACCESS_LOAD}},
    {"ldu.", {SPACE_OTHER, ACCESS_LOAD}},
    {"st.", {SPACE_OTHER, ACCESS_STORE}},
    {"atom.", {SPACE_OTHER, ACCESS_ATOMIC, .is_combined = true}},
    {"red.", {SPACE_OTHER, ACCESS_ATOMIC, .is_combined = true}},
    {"ldmatrix.", {SPACE_OTHER, ACCESS_LOAD, .matrix_rows = MATRIX_ROWS}},
    {"stmatrix.", {SPACE_OTHER, ACCESS_STORE, .matrix_rows = MATRIX_ROWS}},
    {"cp.async.ca.", {SPACE_GLOBAL, ACCESS_LOAD, .is_copy = true}, true},
    {"cp.async.cg.", {SPACE_GLOBAL, ACCESS_LOAD, .is_copy = true}, true},
    {"wmma.load.", {SPACE_OTHER, ACCESS_LOAD}, true},
    {"wmma.store.", {SPACE_OTHER, ACCESS_STORE}, true},
    {"tex.", {SPACE_OTHER, ACCESS_LOAD}, true},
    {"tld4.", {SPACE_OTHER, ACCESS_LOAD}, true},
    {"suld.", {SPACE_OTHER, ACCESS_LOAD}, true},
    {"sust.", {SPACE_OTHER, ACCESS_STORE}, true},
};

const char *space_name(enum space space)
{
    return (const char *const[]){"none", "global", "shared", "other"}[space];
}

const char *access_kind_name(enum access_kind kind)
{
    return (const char *const[]){"load", "store", "atomic"}[kind];
}

/* Of "f32", "bf16" or "f16x2"; 0 for a word that is no type. */
static int bytes_of_type(struct span word)
{
    size_t letters = span_starts(word, "bf") ? 2 : 1;
    bool is_pair = word.length > letters + 2 && memcmp(word.at + word.length - 2, "x2", 2) == 0;
    uint64_t bits;
    if (word.length <= letters || !strchr("bsuf", word.at[0]) ||
        !span_number((struct span){word.at + letters, word.length - letters - (is_pair ? 2 : 0)},
                     &bits) ||
        bits > 128)
        return 0;
    return (int)bits / 8 * (1 + is_pair);
}

/* Of "v4" with 'v', or "x4" with 'x'; 0 for any other word. */
static int count_after(struct span word, char letter)
{
    return word.length == 2 && word.at[0] == letter && strchr("1248", word.at[1]) ? word.at[1] - '0'
                                                                                  : 0;
}

static enum space space_after(struct span word, enum space before)
{
    if (span_is(word, "global"))
        return SPACE_GLOBAL;
    if (span_is(word, "shared") || span_is(word, "shared::cta"))
        return SPACE_SHARED;
    bool is_private =
        span_starts(word, "param") || span_is(word, "local") || span_is(word, "const");
    return is_private ? SPACE_NONE : before;
}

static struct access with_suffixes(struct access access, struct span rest)
{
    int bytes = 0;
    int count = 1;
    while (rest.length) {
        struct span word = span_take_part(&rest);
        access.is_combined &= !span_starts(word, "f") && !span_starts(word, "bf") &&
                              !span_is(word, "cas") && !span_is(word, "exch") &&
                              !span_is(word, "inc") && !span_is(word, "dec");
        int more = count_after(word, access.matrix_rows ? 'x' : 'v');
        access.space = space_after(word, access.space);
        bytes = bytes_of_type(word) ? bytes_of_type(word) : bytes;
        count = more ? more : count;
    }
    access.bytes = (uint8_t)(access.matrix_rows ? MATRIX_ROW_BYTES : bytes * count);
    access.matrix_rows = (uint8_t)(access.matrix_rows * count);
    return access;
}

struct access access_decode(struct span mnemonic)
{
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++)
        if (span_starts(mnemonic, form->start))
            return form->is_whole ? form->access : with_suffixes(form->access, mnemonic);
    return (struct access){SPACE_NONE};
}
