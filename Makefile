PYTHON ?= python3
LABEL_STUDIO_VERSION ?= 1.23.2

# uv installs several times faster than pip. It trusts the system's certificates, as pip does.
INSTALL = UV_SYSTEM_CERTS=1 .venv/bin/uv pip install --quiet
RELABEL = .venv/.installed
STUDIO = .venv-studio/.installed-$(LABEL_STUDIO_VERSION)

.PHONY: demo test lint install requirements

demo: $(RELABEL) $(STUDIO)
	@exec .venv/bin/relabel demo --label-studio .venv-studio/bin/label-studio

test: $(RELABEL) $(STUDIO)
	.venv/bin/pytest $(TESTS)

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

# Label Studio pins hundreds of packages, so it gets an environment of its own.
$(STUDIO): | .venv/bin/uv
	$(PYTHON) -m venv .venv-studio
	$(INSTALL) --python .venv-studio --compile-bytecode label-studio==$(LABEL_STUDIO_VERSION)
	@touch $@
