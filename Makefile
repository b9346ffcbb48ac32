PYTHON ?= python3
VENV ?= .venv
VISION_VENV ?= .venv-vision
LOWEST_VENV ?= .venv-lowest
DEVICE ?= cuda
PARALLEL ?= -n 2 --dist worksteal

.PHONY: demo demo-photos test test-slow lint test-wheel test-vision test-photos test-lowest gpu-check

demo: $(VENV)/.installed
	$(VENV)/bin/neurosym demo

# The first time, it downloads two pretrained models of 1.4 GB in all.
demo-photos: $(VENV)/.installed
	$(VENV)/bin/neurosym ask examples/photos/coffee.jpg "What utensil is next to the cup?" \
		--model gqa --report runs/demo-photos.html

test: $(VENV)/.installed
	$(VENV)/bin/pytest $(PARALLEL) -m "not slow and not examples and not pretrained"

test-slow: $(VENV)/.installed
	$(VENV)/bin/pytest $(PARALLEL) -m "slow and not examples and not pretrained"

# The shipped GQA model, with the pretrained models that it downloads. One process uses both cores.
test-photos: $(VENV)/.installed
	$(VENV)/bin/pytest -m pretrained

# Needs no download. With DEVICE=cpu it is a rehearsal, at a tiny size.
gpu-check: $(VENV)/.installed
	$(VENV)/bin/python tools/gpu_check.py --device $(DEVICE)

lint: $(VENV)/.linters
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache

# Builds the wheel from the sdist, installs it outside the checkout, and runs the demo with nothing
# else installed. Then the examples and the manual's code run against it.
test-wheel: $(VENV)/.linters
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(VENV)/bin/python -m build --outdir "$$scratch/dist" .; \
	$(PYTHON) -m venv "$$scratch/venv"; \
	"$$scratch/venv/bin/pip" install --quiet -c constraints.txt "$$scratch"/dist/*.whl; \
	(cd "$$scratch" && venv/bin/neurosym demo); \
	"$$scratch/venv/bin/pip" install --quiet -c constraints.txt \
		"$$(echo "$$scratch"/dist/*.whl)[test,examples,explain,search,hub,photos,tensorboard]"; \
	"$$scratch/venv/bin/pytest" $(PARALLEL) -m examples tests/examples tests/manual

# timm needs torchvision, which does not load beside every build of torch, so it has its own
# environment. The import keeps a broken one from passing as a row of skipped tests.
test-vision: $(VISION_VENV)/.installed
	$(VISION_VENV)/bin/python -c "import timm"
	$(VISION_VENV)/bin/pytest -m vision

# The oldest versions that pyproject.toml allows, on the tests that lean most on other packages.
test-lowest: $(LOWEST_VENV)/.installed
	$(LOWEST_VENV)/bin/pytest $(PARALLEL) -m "not slow and not vision" \
		tests/asking/test_ask.py tests/commands tests/engine tests/features tests/language \
		tests/reading tests/stored

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -c constraints.txt -e '.[test,explain,search,hub,photos,tensorboard]'
	touch $@

$(VENV)/.linters: $(VENV)/.installed
	$(VENV)/bin/pip install --quiet -c constraints.txt -e '.[lint,examples]'
	touch $@

$(VISION_VENV)/.installed: pyproject.toml constraints-vision.txt
	$(PYTHON) -m venv $(VISION_VENV)
	$(VISION_VENV)/bin/pip install --quiet -c constraints-vision.txt -e '.[test,vision]'
	touch $@

$(LOWEST_VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(LOWEST_VENV)
	grep -oE '[a-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > $(LOWEST_VENV)/lowest.txt
	$(LOWEST_VENV)/bin/pip install --quiet -c $(LOWEST_VENV)/lowest.txt -e '.[test]'
	touch $@
