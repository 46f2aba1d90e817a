/* Small kernels of PTX, written in the tests, and the analysis of them. */
#pragma once

#include "analysis/ptx/divergence.h"

#define PTX_HEAD ".version 8.0\n.target sm_90\n"

/*
 * A module with one kernel, "k", in which %x, %y, %b (the block's index), %n (an argument) and
 * %data (a value loaded by each thread) are set. In `body`, a ~ stands for real work.
 */
char *ptx_with(const char *body);
struct divergence ptx_analyse(const char *ptx, const char *kernel, struct dim block);
/* Why the analysis of "k" fails; it must. */
char *ptx_refusal(const char *ptx);
int warnings_in(const struct divergence *divergence);
/* A whole file, which the test must have. */
struct text read_whole(const char *path);
/* The next of a seeded sequence, below `bound`. */
uint32_t random_below(uint64_t *seed, uint32_t bound);
