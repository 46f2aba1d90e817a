# The suite reads the native stacks of its own threads, and a made-up interpreter.

$(TESTS)/suite: $(call objects,shim/stacks/native.c shim/stacks/python_*.c shim/stacks/perf_samples.c shim/stacks/unwind*.c \
    shim/os/peek.c shim/os/proc.c shim/os/sanitizers.c shim/driver/call.c)

# The functions of those threads are to look like those of an optimised program, whatever the build.
$(BUILD)/obj/tests/shim/stacks/test_native.o: private COMPILE += -O2 -fomit-frame-pointer
