# The targets for working on clbuild. The Makefile includes this.

.PHONY: setup setup-all demo helpers test test-core test-quick test-checked test-drivers test-remote test-lua55 test-asan test-tsan \
	test-faults test-rock fuzz lint format typecheck bench bench-frames bench-safety bench-scaling bench-instructions chart rock

TOOLS := $(shell . tools/paths.sh && echo "$$TOOLS")
STYLUA := $(shell . tools/paths.sh && echo "$$STYLUA")

ROCK = $(BUILD)/clbuild-$(VERSION)-1.src.rock
BUSTED ?= $(shell command -v busted)
IN_TREE = LUA_PATH="$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;$(CURDIR)/?.lua;$(CURDIR)/?/init.lua;$${LUA_PATH:-;}" \
	LUA_CPATH="$(abspath $(BUILD))/?.so;$${LUA_CPATH:-;}"

setup: ## install what the module and its tests need
	@tools/setup

setup-all: ## also the other drivers, Lua 5.5 and the linters
	@tools/setup all

demo: module picture ## run vectorAdd and the library example
	@$(IN_TREE) $(LUA) examples/vector_add.lua
	@$(IN_TREE) $(LUA) examples/library_linking.lua

# What the specs need built.
HELPERS = $(BUILD)/shim.so $(BUILD)/example_host $(BUILD)/test_host $(BUILD)/jobs_host $(PICTURE_MODULE) $(MATH_MODULES) \
	$(NPZ_MODULE) $(BUILD)/clblast_tuning.so
helpers: $(HELPERS)

$(BUILD)/shim.so: spec/support/shim.c
	$(COMPILE) $(LIBFLAG) -o $@ $< -Wl,--no-as-needed $(SYSTEM_LIBS)

$(BUILD)/clblast_tuning.so: spec/support/clblast_tuning.c
	$(COMPILE) $(LIBFLAG) $(MATH_CFLAGS) -o $@ $< $(CLBLAST_LIBS)

$(BUILD)/ordered_replies.so: spec/support/ordered_replies.c
	$(COMPILE) $(LIBFLAG) -o $@ $< -ldl

$(BUILD)/example_host: examples/embedding/host.c $(ARCHIVE)
	$(COMPILE) -o $@ $^ $(LUA_LIBS) $(SYSTEM_LIBS)

$(BUILD)/test_host: spec/support/host.c $(ARCHIVE)
	$(COMPILE) -o $@ $^ $(LUA_LIBS) $(SYSTEM_LIBS)

$(BUILD)/jobs_host: spec/support/jobs_host.c $(ARCHIVE)
	$(COMPILE) -o $@ $^ $(LUA_LIBS) $(SYSTEM_LIBS)

SPEC_LUA ?= $(LUA)
SUITE = CLBUILD_BUILD="$(BUILD)" CLBUILD_LUA="$$(command -v $(SPEC_LUA))" $(IN_TREE) tools/run-specs

test: module $(HELPERS) ## run the specs; SPECS=spec/cache_spec.lua runs some, DRIVER=intel picks one
	@$(SUITE) "$(DRIVER)" $(TEST_ENV) $(SPEC_LUA) $(BUSTED) $(SPECS)

# For specs that need no add-on and no host program.
test-core: module $(BUILD)/shim.so
	@$(SUITE) "$(DRIVER)" $(SPEC_LUA) $(BUSTED) $(SPECS)

# With cold caches these take about half a minute, nearly all in the compiler.
QUICK_SPECS = architecture buffers kernels queues compile_errors smoke
test-quick: ## run the core's quickest specs, in under a minute
	@$(MAKE) test-core SPECS="$(call specs,$(QUICK_SPECS))"

DRIVERS ?= $(shell tools/on-driver)
test-drivers: module $(HELPERS) ## run the specs on each installed driver
	@$(SUITE) "$(DRIVERS)" $(LUA) $(BUSTED) $(SPECS)

REMOTE_SPECS = $(patsubst %,spec/%_spec.lua,programs compile_errors link_errors buffers algorithm remote)
test-remote: module $(HELPERS) $(BUILD)/ordered_replies.so ## run some of the specs on two of PoCL's remote servers
	@MAKE="$(MAKE)" TEST_ENV="env LD_PRELOAD=$(abspath $(BUILD))/ordered_replies.so" \
		tools/test-remote $(or $(SPECS),$(REMOTE_SPECS))

LUA55 = $(TOOLS)/lua55
test-lua55: ## run the specs on Lua 5.5
	@LUA_PATH="/usr/share/lua/5.4/?.lua;/usr/share/lua/5.4/?/init.lua;;" $(MAKE) --no-print-directory test \
		BUILD=$(BUILD)/lua55 LUA_VERSION=5.5 LUA=$(LUA55)/bin/lua LUA_CFLAGS=-I$(LUA55)/include \
		BUSTED=spec/support/runner.lua LUA_LIBS="-L$(LUA55)/lib -Wl,-rpath,$(LUA55)/lib -llua"

# The sanitizer itself crashes on loading Mesa, and without the two options once LLVM is loaded.
test-asan: ## run the specs under AddressSanitizer and UBSan
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/asan DRIVER=pocl \
		CFLAGS="-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all" \
		TEST_ENV="env LD_PRELOAD=$$($(CC) -print-file-name=libasan.so) ASAN_OPTIONS=intercept_tls_get_addr=0:use_sigaltstack=0 \
			LSAN_OPTIONS=print_suppressions=0:suppressions=$(CURDIR)/spec/support/leaks.supp"

# GCC 12's sanitizers guess the size of a loaded library's thread-local storage from its address,
# and now and then crash on the guess.
UNDER_TSAN = TSAN_OPTIONS=intercept_tls_get_addr=0 CLBUILD_CACHE_SIZE=0 tools/on-driver pocl setarch -R
test-tsan: ## run several Lua states and their jobs on threads, under ThreadSanitizer
	@$(MAKE) --no-print-directory $(BUILD)/tsan/test_host $(BUILD)/tsan/jobs_host \
		BUILD=$(BUILD)/tsan CFLAGS="-O1 -g -fsanitize=thread"
	$(UNDER_TSAN) $(BUILD)/tsan/test_host threads
	$(UNDER_TSAN) $(BUILD)/tsan/jobs_host

test-checked: ## run the specs in checked contexts, where nothing may raise a false alarm
	@CLBUILD_CHECK=1 CLBUILD_ISOLATE=0 $(MAKE) --no-print-directory test

FAULT_POINTS ?= 600
test-faults: ## fail FAULT_POINTS calls and allocations of each example in turn, where test takes 12
	@FAULT_POINTS=$(FAULT_POINTS) SPEC_TIMEOUT=1800 $(MAKE) --no-print-directory test SPECS=spec/faults_spec.lua

test-rock: rock ## install from the source rock and from git, and run what they installed
	@tools/try-rock $(LUA_VERSION) $(ROCK)

FUZZ_ROUNDS ?= 200000
fuzz: ## fuzz the parsers for longer; FUZZ_SEED repeats a run
	@FUZZ_SEED=$${FUZZ_SEED:-$$(date +%s)} FUZZ_ROUNDS=$(FUZZ_ROUNDS) \
		$(MAKE) --no-print-directory test SPECS=spec/fuzz_spec.lua

C_FILES = $(SOURCES) $(wildcard addons/*/*.c spec/*/*.c bench/*/*.c examples/*/*.c)
# The offline example includes a file that its own build writes.
LINT_FLAGS = $(DIALECT) $(WARNINGS) -I$(BUILD)/lint
FORMATTED_C = $(C_FILES) $(shell find src -name "*.h") $(wildcard addons/*/*.h bench/*/*.h include/*.h)
FORMATTED_LUA = lua spec examples bench tools bin/clbuild

$(BUILD)/lint/scale_source.h: $(MODULE)
	@mkdir -p $(@D)
	$(IN_TREE) $(LUA) bin/clbuild build examples/offline/scale.cl --emit c -o $@

lint: $(BUILD)/lint/scale_source.h ## run the linters, with warnings as errors
	luacheck --quiet $(FORMATTED_LUA) rockspec/*
	$(STYLUA) --check $(FORMATTED_LUA)
	clang-format --dry-run --Werror $(FORMATTED_C)
	$(CC) $(LINT_FLAGS) -Werror -fsyntax-only $(C_FILES)
	printf '%s\n' $(C_FILES) | xargs -P 2 -I {} clang-tidy --quiet {} -- $(LINT_FLAGS)

format: ## format the C and the Lua
	$(STYLUA) $(FORMATTED_LUA)
	clang-format -i $(FORMATTED_C)

typecheck: ## check the Lua source against its annotations
	$(TOOLS)/luals/bin/lua-language-server --check . --checklevel Warning --logpath $(BUILD)/luals

$(BUILD)/plain: bench/peers/plain.c bench/peers/plain.h
	$(COMPILE) -o $@ $< $(LUA_LIBS) $(SYSTEM_LIBS)

$(BUILD)/plain_libraries: bench/peers/plain_libraries.c bench/peers/plain.h
	$(COMPILE) -O0 -o $@ $< $(CLBLAST_LIBS) $(SYSTEM_LIBS)

NVCC_FLAGS ?= -arch=native
$(BUILD)/plain_cub: bench/peers/cub.cu
	nvcc -O3 -std=c++17 $(NVCC_FLAGS) -o $@ $<

CUB = $(if $(shell command -v nvcc >/dev/null && command -v nvidia-smi),$(BUILD)/plain_cub)

bench: module math $(BUILD)/plain $(BUILD)/plain_libraries $(CUB) ## time clbuild beside its peers; CASES="launch sort" times some, BENCH_AGAINST=DIR adds another checkout
	@$(IN_TREE) $(LUA) bench/run.lua $(BUILD)/plain $(CASES)

bench-frames: module ## measure what hot reload costs a frame, and which calls wait for a build
	@$(IN_TREE) $(LUA) bench/frames.lua
	@$(IN_TREE) $(LUA) bench/behind_a_build.lua

bench-safety: module ## measure checked launches, workers and the tuner's strategies
	@$(IN_TREE) $(LUA) bench/safety.lua $(CASES)

bench-scaling: module ## measure how time and memory grow with the input
	@$(IN_TREE) $(LUA) bench/scaling.lua

bench-instructions: module ## count the instructions of a launch, under Callgrind
	@$(IN_TREE) $(LUA) bench/instructions.lua

chart: ## draw the chart from the tables in docs/performance.md
	$(LUA) bench/chart.lua docs/performance.md > docs/performance.svg

SHIPPED = CHANGELOG.md LICENSE Makefile README.md addons bin docs examples include lua rockspec src tools

# Not `luarocks pack`, which would want to download the archive.
rock: ## make the source rocks
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/clbuild-$(VERSION).tar.gz --owner=0 --group=0 --transform 's,^,clbuild-$(VERSION)/,' $(SHIPPED)
	for name in clbuild clbuild-picture clbuild-math clbuild-npz; do \
		rm -f $(BUILD)/$$name-$(VERSION)-1.src.rock && zip -qj $(BUILD)/$$name-$(VERSION)-1.src.rock \
			rockspec/$$name-$(VERSION)-1.rockspec $(BUILD)/clbuild-$(VERSION).tar.gz || exit; \
	done

include tools/systems.mk
