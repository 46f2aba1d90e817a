/* PyTorch's operators and autograd nodes, as the symbols of its library name them. */
#pragma once

#include "analysis/base/text.h"

/* A quick test that every operator passes, for going through a whole library. */
bool is_in_operators_scope(const char *symbol);
bool is_operator_symbol(const char *symbol);
/* "aten::linear" or "AddmmBackward0", as torch.profiler has them. The symbol must be one. */
void add_operator_name(struct text *out, const char *symbol);

static inline bool is_autograd_node(const char *name)
{
    return !starts_with(name, "aten::");
}

/* The same for an operator and for the node that gives its gradient. */
uint64_t family_of_operator(const char *name);
