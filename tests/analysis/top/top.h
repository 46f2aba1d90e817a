/* Scripts with the functions of terminal.sh. */
#pragma once

#include "tests/support/scripts.h"

#define TOP_SCRIPT(text) script(". $TREE/tests/analysis/top/terminal.sh\n" text)
#define STARVED_PY "python3 $TREE/tests/hosts/starved.py "

static inline void need_python(void)
{
    skip_without("python3", "command -v python3");
}
