/* Whose kernel is it? Advice on a kernel that the user cannot rebuild is only a note. */
#pragma once

/* The vendor library or framework, or NULL for the user's own. `library` is a path. */
const char *owner_of(const char *symbol, const char *library);
const char *base_name(const char *path);
