$(TESTS)/play: $(call objects,tests/recordings/play.c tests/support/playback.c) $(TOOLS) | $(TESTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(DEMANGLER) $(TOOL_LIBS)
test-programs: $(TESTS)/play
