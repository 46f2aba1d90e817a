/*
 * A release carries its own ncurses, which knows neither where this machine keeps its terminfo
 * entries nor how it names their folders.
 */
#pragma once

#include <stdbool.h>

/* Looks in the usual places, and hands ncurses the entry itself, through TERMINFO. */
bool terminfo_offer(const char *terminal);
