PYTHON ?= python3

# The range of Label Studio that is supported. The loop's tests run on both ends.
NEWEST = 1.23.2
OLDEST = 1.22.0
LOOP_TESTS = $(addprefix tests/backend/,jobs/test_queue.py jobs/test_changes.py jobs/test_route.py test_browser.py)

# uv installs several times faster than pip. It trusts the system's certificates, as pip does.
INSTALL = UV_SYSTEM_CERTS=1 .venv/bin/uv pip install --quiet
RELABEL = .venv/.installed
STUDIO = .venv-studio/.installed-$(NEWEST)
OLD_STUDIO = .venv-studio-old/.installed-$(OLDEST)
ML_SERVER = .venv-ml/.installed
PYTEST = .venv/bin/pytest --numprocesses 2 --dist loadfile

.PHONY: demo test lint install requirements

demo: $(RELABEL) $(STUDIO)
	@exec .venv/bin/relabel demo --label-studio .venv-studio/bin/label-studio

test: $(RELABEL) $(STUDIO) $(OLD_STUDIO) $(ML_SERVER)
	$(PYTEST)
	TEST_LABEL_STUDIO=$(CURDIR)/.venv-studio-old/bin/label-studio $(PYTEST) $(LOOP_TESTS)

lint: $(RELABEL)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

install: $(RELABEL)

# Pins what the Docker image and the tests install. Run it after a change of the dependencies.
requirements: .venv/bin/uv
	UV_SYSTEM_CERTS=1 .venv/bin/uv pip compile --quiet --no-header --no-annotate --universal --python-version 3.11 \
		pyproject.toml -o requirements.txt

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet uv

$(RELABEL): pyproject.toml requirements.txt | .venv/bin/uv
	$(INSTALL) --python .venv --compile-bytecode -r requirements.txt -e '.[dev,embeddings]'
	@touch $@

# Label Studio pins hundreds of packages, so each version gets an environment of its own.
$(STUDIO) $(OLD_STUDIO): | .venv/bin/uv
	$(PYTHON) -m venv $(@D)
	$(INSTALL) --python $(@D) --compile-bytecode label-studio==$(patsubst .installed-%,%,$(@F))
	@touch $@

# It pins Flask 1.1.2, and runs on ours. The adapter's tests put this folder on the path.
$(ML_SERVER): | .venv/bin/uv
	$(INSTALL) --python .venv --target $(@D) --no-deps label-studio-ml==1.0.9
	$(INSTALL) --python .venv --target $(@D) attrs colorama label-studio-tools==0.0.4
	@touch $@
