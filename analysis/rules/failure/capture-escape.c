#include "analysis/rules/rule.h"

/* A stream that was chosen may be outside on purpose; a default one was only forgotten. */
static enum severity check(const struct attempt *launch, struct wording *say)
{
    if (!launch->escaped_capture)
        return SEVERITY_NONE;
    text_addf(&say->facts, "it was launched on %s during a graph capture",
              launch->on_default_stream ? "the default stream" : "a stream outside the capture");
    text_add(&say->cost, launch->status
                             ? "the driver refused it, and the capture is lost"
                             : "it ran once, now, and no replay of the graph will run it");
    text_add(&say->fix,
             launch->on_default_stream
                 ? "launch it on the capturing stream"
                 : "if it belongs in the graph, make its stream wait for an event of the capture");
    say->finding->cause = launch->on_default_stream ? "default-stream" : "other-stream";
    return launch->on_default_stream ? SEVERITY_ERROR : SEVERITY_NOTE;
}

const struct rule capture_escape_rule = {
    .name = "capture-escape",
    .checks = {CHECK(attempt, check)},
    .summary =
        "A thread that is capturing a graph launches a kernel on a stream outside the capture.",
    .finds =
        "This rule finds a thread that is capturing a CUDA graph and launches a kernel on a "
        "stream outside the capture. It is an error if that stream is a default stream, either "
        "the legacy or the per-thread one, because this almost always means that the stream "
        "argument was forgotten.",
    .why = "The kernel is not recorded in the graph. It runs once, at capture time, and never when "
           "the graph is replayed, so every replay gives wrong results without any error. In some "
           "cases the driver refuses the launch instead, and the whole capture is lost. The "
           "finding says which of the two happened.",
    .fix = "Launch the kernel on the capturing stream, as in `kernel<<<grid, block, 0, stream>>>`. "
           "In a PyTorch extension, pass `at::cuda::getCurrentCUDAStream()`. An extension that "
           "leaves it out works in eager mode, and breaks under `torch.cuda.graph`. If the kernel "
           "belongs in the graph but on a second stream, first make that stream wait for an event "
           "that was recorded in the capture.",
    .quiet =
        "A launch on a stream that the program created is only a note, because that work may be "
        "outside the graph on purpose. The rule stays quiet about streams that have joined the "
        "capture through an event, and about launches by threads that are not capturing.",
    .example_glob = "my_extension::*",
};
