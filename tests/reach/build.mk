# What the loader's tests need beyond tests/hosts.

test-programs reach-programs: $(TESTS)/forking-host
$(TESTS)/forking-host: tests/reach/forking_host.c | $(TESTS)
	$(PROGRAM)
$(TESTS)/suite: $(call objects,shim/objects.c)
