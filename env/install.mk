# `make install` and `uninstall` take PREFIX and DESTDIR. `make dist` packs the same tree,
# and `make wheel` packs that for pip.

PREFIX ?= /usr/local
INSTALL_ROOT = $(DESTDIR)$(PREFIX)
VERSION = $(shell sed -n 's/^.define WARPLINT_VERSION "\(.*\)"/\1/p' analysis/base/version.h)
DIST = warplint-$(VERSION)-linux-$(MACHINE)
MACHINE := $(shell uname -m)

# Printed straight into place, so that `sudo make install` leaves nothing of root's in the build.
PRINTED_BY.share/man/man1/warplint.1 := manual
PRINTED_BY.share/bash-completion/completions/warplint := completion bash
PRINTED_BY.share/zsh/site-functions/_warplint := completion zsh
GENERATED := $(patsubst PRINTED_BY.%,%,$(filter PRINTED_BY.%,$(.VARIABLES)))
define install_generated
	install -D -m 644 /dev/null "$(INSTALL_ROOT)/$(1)"
	$(WITH_LIBRARIES) $(BUILD)/warplint $(PRINTED_BY.$(1)) > "$(INSTALL_ROOT)/$(1)"

endef

.PHONY: install uninstall run-dist run-wheel
install: all
	install -D -m 755 -t "$(INSTALL_ROOT)/bin" $(BUILD)/warplint
	install -D -m 644 -t "$(INSTALL_ROOT)/lib" $(SHIMS)
	install -D -m 644 -t "$(INSTALL_ROOT)/include" shim/api/warplint.h
	install -D -m 644 -t "$(INSTALL_ROOT)/share/warplint" docs/report.schema.json env/settings/* \
	    env/monitoring/*
	install -D -m 644 -t "$(INSTALL_ROOT)/share/doc/warplint" $(wildcard docs/*.md docs/*.png)
	install -D -m 644 -t "$(INSTALL_ROOT)/share/doc/warplint/rules" docs/rules/*.md
	$(foreach file,$(GENERATED),$(call install_generated,$(file)))

uninstall:
	cd "$(INSTALL_ROOT)" && rm -f bin/warplint $(SHIMS:$(BUILD)/%=lib/%) include/warplint.h $(GENERATED) && \
	    rm -rf share/warplint share/doc/warplint

# A release is built with conda-forge's compiler and libraries, against glibc 2.28. That takes a
# compiler of its own: the unwinder and the demangler, which are linked in, call the glibc that
# their compiler was built for. Only uthash, a header, comes from the machine.
RELEASE := $(BUILD)/release
RELEASE_TOOLS := $(abspath .deps/release)
RELEASE_SYSROOT := $(RELEASE_TOOLS)/$(MACHINE)-conda-linux-gnu/sysroot
RELEASE_HEADERS := -isystem $(RELEASE_TOOLS)/include -idirafter /usr/include
# An unmarked library would turn its host's shadow stack off. The mark adds no instruction.
RELEASE_FLAGS.x86_64 := -fcf-protection=return
AS_RELEASE := BUILD=$(RELEASE) CC=$(RELEASE_TOOLS)/bin/$(MACHINE)-conda-linux-gnu-gcc \
    CPPFLAGS='$(RELEASE_HEADERS) $(RELEASE_FLAGS.$(MACHINE))' \
    WITH_LIBRARIES=LD_LIBRARY_PATH=$(RELEASE_TOOLS)/lib \
    LDFLAGS='-L$(RELEASE_TOOLS)/lib -Wl,-rpath-link,$(RELEASE_TOOLS)/lib,--build-id'

run-dist:
	rm -rf $(BUILD)/dist
	$(MAKE) --no-print-directory $(AS_RELEASE) install DESTDIR= PREFIX=$(BUILD)/dist/$(DIST)
	env/bundle.sh $(BUILD)/dist/$(DIST) $(RELEASE_TOOLS)
	tar -C $(BUILD)/dist --owner=0 --group=0 --sort=name -czf $(BUILD)/$(DIST).tar.gz $(DIST)

# env/wheel_hook.py takes the programs from this tree. Without one, as under pip, it builds its own.
run-wheel: run-dist
	rm -f $(BUILD)/warplint-*.whl
	RELEASE_TREE=$(abspath $(BUILD)/dist/$(DIST)) .deps/python/bin/hatchling build -t wheel -d $(BUILD)
