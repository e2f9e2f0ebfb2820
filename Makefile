PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTENSION := vscode-extension
NPM := npm --prefix $(EXTENSION)
NODE_MODULES := $(EXTENSION)/node_modules/.package-lock.json
SARIF_SCHEMA := tests/sarif/node_modules/.package-lock.json
VSIX := $(CURDIR)/dist/asmlint.vsix
SCREENSHOTS ?= build/screenshots

# Real editors, from conda-forge. Their Python is the oldest that the bundled server must run on.
EDITORS ?= .editors
WITH_EDITORS := PATH="$(abspath $(EDITORS))/bin:$$PATH"

.PHONY: demo bench test sarif-schema lint vsix editors extension-tests test-extension test-editors screenshots

# The examples have faults on purpose, so asmlint's status of 1 is a success here.
demo: $(VENV)/.installed
	$(BIN)/asmlint examples || [ $$? -eq 1 ]

# KERNELS names files or folders. This needs llvm-mc-22.
KERNELS ?= examples
bench: $(VENV)/.installed-dev
	$(BIN)/python -m tools.benchmark $(if $(LIBRARY),--library $(LIBRARY)) $(KERNELS)

# Without npm, the tests that need the SARIF schema are skipped.
test: $(VENV)/.installed-dev $(if $(shell command -v npm),sarif-schema)
	$(BIN)/pytest

sarif-schema: $(SARIF_SCHEMA)

lint: $(VENV)/.installed-dev $(NODE_MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(NPM) run lint

vsix: $(NODE_MODULES) | $(BIN)/pip
	$(BIN)/python $(EXTENSION)/scripts/bundle_server.py
	$(NPM) run build
	mkdir -p dist
	$(NPM) run package -- --out "$(VSIX)"

test-extension: extension-tests
	node --test $(EXTENSION)/build/test/unit/*.test.js

# These two also need chromium on PATH, and the tests llvm-mc-22.
test-editors: vsix extension-tests editors $(VENV)/.installed-dev
	$(WITH_EDITORS) node --test --test-reporter=spec $(EXTENSION)/build/test/editor/vscode.test.js
	$(WITH_EDITORS) ASMLINT="$(abspath $(BIN))/asmlint" node --test --test-reporter=spec $(EXTENSION)/build/test/editor/jobs.test.js
	$(WITH_EDITORS) ASMLINT="$(abspath $(BIN))/asmlint" node --test --test-reporter=spec $(EXTENSION)/build/test/editor/answers.test.js
	ASMLINT="$(abspath $(BIN))/asmlint" node --test --test-reporter=spec $(EXTENSION)/build/test/editor/report.test.js
	PATH="$(abspath $(BIN)):$$PATH" $(EDITORS)/bin/nvim --clean -n --headless -l tests/editors/neovim.lua
	PATH="$(abspath $(BIN)):$$PATH" $(EDITORS)/bin/nvim --clean -n --headless -l tests/editors/neovim_protocol.lua

screenshots: vsix extension-tests editors
	$(WITH_EDITORS) node $(EXTENSION)/build/test/editor/screenshots.js "$(SCREENSHOTS)"

extension-tests: $(NODE_MODULES)
	rm -rf $(EXTENSION)/build
	$(NPM) run compile

editors: $(EDITORS)/.installed

$(EDITORS)/.installed:
	@command -v micromamba >/dev/null || { echo "The editors are installed with micromamba, which is not on PATH." >&2; exit 1; }
	micromamba create --yes --quiet --prefix "$(abspath $(EDITORS))" --override-channels --channel conda-forge \
		code-server=4.114 nvim=0.12 python=3.10
	@touch $@

$(NODE_MODULES): $(EXTENSION)/package-lock.json
	@command -v npm >/dev/null || { echo "The extension needs Node.js 20.19 or later, with npm on PATH." >&2; exit 1; }
	$(NPM) ci --no-audit --no-fund --loglevel=error

$(SARIF_SCHEMA): tests/sarif/package-lock.json
	npm --prefix tests/sarif ci --no-audit --no-fund --loglevel=error

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 10) or sys.exit("asmlint needs Python 3.10 or later; name one with make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

# asmlint/__init__.py has the version, which an installation records.
$(VENV)/.installed: pyproject.toml asmlint/__init__.py | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml asmlint/__init__.py | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ $(VENV)/.installed
