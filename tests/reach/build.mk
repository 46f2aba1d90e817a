$(TESTS)/suite: $(call objects,shim/objects.c)
