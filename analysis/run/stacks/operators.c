#include "analysis/run/stacks/operators.h"

#include "analysis/base/hash.h"
#include "analysis/base/pattern.h"

#define OPERATORS "_ZN2at4_ops"
#define AUTOGRAD "_ZN5torch8autograd"

/* A symbol is a scope, a class with its length before it, and a method. */
static const struct kind {
    const char *scope, *methods, *prefix;
} kinds[] = {
    {OPERATORS, "{4callE,10redispatchE}*", "aten::"},
    {AUTOGRAD "9generated", "5applyE*", ""},
    {AUTOGRAD, "5applyE*", ""},
};

/* A class is named after its operator and overload. Most overloads start with a capital. */
static const char other_overloads[] =
    "_{out,out_mode,grad_input,input,int,float,dim,dimname,vec,dtype,generator,correction,self,"
    "source,other,tensor_lr}";

struct name {
    const struct kind *kind; /* NULL for any other symbol */
    const char *start, *end;
};

static struct name name_in(const char *symbol)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (!starts_with(symbol, kind->scope) || !is_digit(symbol[strlen(kind->scope)]))
            continue;
        char *start;
        size_t length = strtoul(symbol + strlen(kind->scope), &start, 10);
        if (strnlen(start, length) == length && matches_whole(kind->methods, start + length))
            return (struct name){kind, start, start + length};
    }
    return (struct name){0};
}

bool is_in_operators_scope(const char *symbol)
{
    return starts_with(symbol, OPERATORS) || starts_with(symbol, AUTOGRAD);
}

bool is_operator_symbol(const char *symbol)
{
    return name_in(symbol).kind;
}

static bool is_capital(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

static const char *end_without_overload(struct name name)
{
    for (const char *at = name.end - 2; at > name.start; at--)
        if (*at == '_' && (is_capital(at[1]) || matches(other_overloads, at, name.end)))
            name.end = at;
    return name.end;
}

void add_operator_name(struct text *out, const char *symbol)
{
    struct name name = name_in(symbol);
    if (!name.kind)
        return;
    const char *end = *name.kind->prefix ? end_without_overload(name) : name.end;
    text_add(out, name.kind->prefix);
    text_add_bytes(out, name.start, (size_t)(end - name.start));
}

/* "NllLossBackward0" and "aten::nll_loss_forward" both come to "nllloss". */
uint64_t family_of_operator(const char *name)
{
    const char *end = strstr(name, is_autograd_node(name) ? "Backward" : "_forward");
    uint64_t family = 0;
    for (const char *at = is_autograd_node(name) ? name : strrchr(name, ':') + 1; *at && at != end;
         at++)
        if (*at != '_')
            family = hash_mix(family ^ (unsigned char)(is_capital(*at) ? *at - 'A' + 'a' : *at));
    return family;
}
