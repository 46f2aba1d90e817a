#include "analysis/base/demangle.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* From the static libsupc++. Unlike __cxa_demangle it allocates nothing, so it can be left. */
int demangle_to(const char *symbol, void (*sink)(const char *, size_t, void *),
                void *data) __asm__("__gcclibcxx_demangle_callback");

struct demangling {
    struct text text;
    jmp_buf too_long;
};

/* Back-references let a short symbol stand for a name of exponential length. */
static void collect(const char *bytes, size_t length, void *data)
{
    struct demangling *demangling = data;
    text_add_bytes(&demangling->text, bytes, length);
    if (demangling->text.cut)
        longjmp(demangling->too_long, 1);
}

static bool demangle(struct demangling *demangling, const char *symbol)
{
    if (setjmp(demangling->too_long))
        return false;
    return demangle_to(symbol, collect, demangling) == 0;
}

static void drop_parameters(char *name)
{
    char *at = strrchr(name, ')');
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

/* The demangler refuses symbols of over 1,024 characters, but their scopes are easy to read. */
static bool add_outline(struct text *out, const char *symbol)
{
    const char *at = symbol + 2 + strspn(symbol + 2, "NL");
    size_t start = out->length;
    while (*at >= '1' && *at <= '9') {
        char *name;
        size_t length = strtoul(at, &name, 10);
        if (strnlen(name, length) < length)
            break;
        text_add(out, out->length > start ? "::" : "");
        if (starts_with(name, "_GLOBAL__N"))
            text_add(out, "(anonymous namespace)");
        else
            text_add_bytes(out, name, length);
        at = name + length + (name[length] == 'L');
    }
    if (out->length > start && *at == 'I')
        text_add(out, "<...>");
    return out->length > start;
}

void name_demangle(struct text *out, const char *symbol)
{
    char buffer[LONGEST_DEMANGLED];
    struct demangling demangling = {.text = TEXT_IN(buffer)};
    bool mangled = strncmp(symbol, "_Z", 2) == 0;
    if (mangled && demangle(&demangling, symbol)) {
        drop_parameters(buffer);
        text_add(out, strncmp(buffer, "void ", 5) == 0 ? buffer + 5 : buffer);
    } else if (!mangled || !add_outline(out, symbol)) {
        text_add(out, symbol);
    }
}
