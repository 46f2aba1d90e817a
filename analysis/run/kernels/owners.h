/* Whose kernel is it? Advice on a kernel that the user cannot rebuild is only a note. */
#pragma once

#include "analysis/run/site.h"

enum {
    DEEP_IN_PACKAGE = 3 /* frames */
};

/* What a kernel does, to judge by its name. */
enum kernel_role {
    ROLE_UNKNOWN,

    ROLE_FP32_PRODUCT,
    ROLE_TF32_PRODUCT, /* of fp32 data on tensor cores, in TF32 or a narrower format */
    ROLE_FP32_CONVOLUTION,
    ROLE_TENSOR_CONVOLUTION,
    ROLE_CHANGE_OF_LAYOUT,
    ROLE_OPTIMISER, /* or any other pass over a list of tensors */
    ROLE_ELEMENTWISE,
    KERNEL_ROLES,
};

/* The vendor library or framework, or NULL for the user's own. `library` is a path. */
const char *owner_of(const char *symbol, const char *library);
/* A Triton kernel that the user wrote has no owner, and is known by the module that launches it. */
bool is_triton_kernel(const char *symbol, const char *library);
/*
 * Who compiled the kernel, and so answers for how it was built; NULL for the user. Thrust's kernels
 * in the user's program have Thrust as their owner, but the user's compiler flags. `file` is the
 * path of the one that holds the code, or failing that of the one that launched it.
 */
const char *builder_of(const char *symbol, const char *file);

/* The toolkit's headers are compiled into the user's kernels, but are not the user's to change. */
bool is_toolkit_header(const char *path);
/* Whether it belongs to a backward pass or an optimiser, to judge by its name. */
bool is_training_kernel(const char *symbol);
/* `path` starts with the name of an installed Python package. */
bool is_framework_package(const char *path);
enum kernel_role role_of_kernel(const char *symbol);
enum entry_role role_of_entry(const char *function);
/* A vendor's library that programs call, as cuBLAS is, and not a framework that calls for them. */
bool is_called_library(const char *path);
/* False for a vendor's, a language's or the system's, which stand between the user and the driver.
 */
bool is_users_library(const char *path);
enum framework framework_at(const struct place *place);
/* cuDNN does some convolutions as matrix products, with its own kernels or through cuBLAS. */
bool is_called_for_cudnn(const struct place *place);
/* A library clears and copies its own small buffers, which no caller can join. */
bool is_librarys_own_copy(const struct site *site);
bool is_deep_in_package(const struct place *place);
/* Whether the user can change a call that is made there. */
bool place_is_the_users(const struct place *place);
