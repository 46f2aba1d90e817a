#include "analysis/rules/advice.h"
#include "analysis/rules/rule.h"
#include "analysis/run/kernels/grid_groups.h"

/* Kernels without tensor cores want NCHW, and then it is channels_last that needs converting. */
static double loss_in(const struct roles_case *roles, enum kernel_role role, const struct gpu *gpu)
{
    (void)gpu;
    return role == ROLE_CHANGE_OF_LAYOUT &&
           roles->ns[ROLE_TENSOR_CONVOLUTION] > roles->ns[ROLE_FP32_CONVOLUTION];
}

static enum severity check(const struct roles_case *roles, struct wording *say)
{
    text_add(&say->facts,
             "cuDNN converts tensors from NCHW to NHWC and back round each convolution");
    text_addf(&say->cost,
              "those kernels compute nothing, and take %d%% of the GPU's time (sampled)",
              percent((uint64_t)roles->ns[ROLE_CHANGE_OF_LAYOUT], (uint64_t)roles->run->gpu_ns));
    /* The kernels of a convolution have the same names whatever its number of dimensions. */
    text_add(
        &say->fix,
        ADVICE(roles->run, roles->example->configuration->site,
               "keep tensors and filters with their channels last: give the channels a stride of 1",
               [PYTHON] = "keep the model's weights and its inputs with their channels last (NHWC, "
                          "or NDHWC in 3-D)",
               [PYTORCH] = "keep the channels last: on the model and its inputs, call "
                           ".to(memory_format=torch.channels_last) for "
                           "2-D convolutions, or use torch.channels_last_3d for 3-D ones"));
    return SEVERITY_WARNING;
}

const struct rule layout_conversion_rule = {
    .name = "layout-conversion",
    .checks = {CHECK(roles, check, .loss = loss_in)},
    .needs_gain = true,
    .summary = "Kernels that only convert between NCHW and NHWC hold a real share of the time.",
    .finds =
        "This rule finds cuDNN's `nchwToNhwcKernel` and `nhwcToNchwKernel`. The finding is at the "
        "line that first launched the costliest of them, and its gain is their time. It is a "
        "warning if that is at least the `gain` threshold (5%) of the time in which they run.",
    .why = "Convolutions on tensor cores need the channels of a pixel to lie together, which is "
           "NHWC. PyTorch stores images as NCHW by default. So cuDNN converts the input before "
           "each convolution and the output after it, which can take as long as the convolution.",
    .fix = "Call `.to(memory_format=torch.channels_last)` once on the model, and on each batch; "
           "3-D convolutions take `torch.channels_last_3d`, and a 1-D one must first become a 2-D "
           "one of height 1. "
           "Shapes and indexing stay as they were, and most operations keep the format. A "
           "`.view()` of such a tensor may need to become `.reshape()`. In C++, describe tensors "
           "and filters with a stride of 1 for the channels.",
    .quiet = "The rule stays quiet while the GPU has time to spare, since faster kernels gain "
             "nothing then. It also stays quiet if most convolutions run without tensor cores, "
             "because those want NCHW. `tensor-cores-unused` comes first there.",
    .example_glob = "train.py:38",
};
