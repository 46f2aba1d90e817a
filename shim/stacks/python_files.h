/* Whose a file of Python is: the program's, or that of a library which the program uses. */
#pragma once

#include <stdbool.h>

enum python_owner {
    OWN_CODE,     /* outside installed packages, or in the package that was started */
    PACKAGE_CODE, /* of an installed package, where it cannot be told what was started */
    PLUMBING,     /* of a library, of Python itself, of a console script, or generated */
};

/* Finds out what was started, from the command line. Call it before the rest, on one thread. */
void python_files_start(void);
enum python_owner python_owner_of(const char *path);
/* With no code of the user's seen in the whole process, an installed program is the user's. */
bool python_is_users(enum python_owner owner);
