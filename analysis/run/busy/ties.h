/*
 * A backward pass has one line, that of backward(). Its kernels belong to the lines of the forward
 * pass whose gradients they give, as far as the operators and the shapes tell which those are.
 */
#pragma once

#include "analysis/run/run.h"

/* Moves the place and the line of each use that can be tied. It does nothing if none is new. */
void ties_refresh(struct run *run);
