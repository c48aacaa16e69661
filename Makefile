PYTHON ?= python3
BIN := .venv/bin
LAYERS := kernels vision rules store migrations workers server cli
KERNELS := $(wildcard kernels/*.pyx kernels/*.pxi kernels/*.h)

.PHONY: setup demo test lint peers models

setup: .venv/installed

.venv/installed: pyproject.toml setup.py $(KERNELS)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[dev]'
	touch $@

demo: setup
	$(BIN)/watchline demo $(if $(value SOURCE),"$$DEMO_SOURCE")

# Through the environment, so that neither make nor the shell reads a URL's special characters.
demo: export DEMO_SOURCE := $(value SOURCE)

test: setup
	$(BIN)/pytest -q -n 2 --dist worksteal

# mypy and import-linter cannot follow setup.py's folder mapping, so they read a tree of links.
build/typing/watchline:
	mkdir -p $@
	touch $@/__init__.py
	for layer in $(LAYERS); do ln -s ../../../$$layer $@/$$layer; done

lint: setup build/typing/watchline
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd build/typing && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p watchline
	cd build/typing && ../../$(BIN)/lint-imports ../../pyproject.toml

# DATA is the labelled data that docs/models.md lists.
DATA ?= ../shared/data
models: setup
	$(BIN)/watchline train detector $(DATA)/people/train $(DATA)/people/negatives --background $(DATA)/ships/train \
		--background $(DATA)/vehicles/roads_train --label person -o vision/models/person.npz
	$(BIN)/watchline train detector $(DATA)/vehicles/roads_train $(DATA)/vehicles/motorway_train \
		$(DATA)/people/negatives --background $(DATA)/people/train --label vehicle -o vision/models/vehicle.npz

# The benchmarks' peers need another OpenCV wheel, so they get an environment of their own.
peers:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet av scikit-learn 'trackers==2.6.*'
	.venv-peers/bin/pip uninstall --quiet --yes opencv-python opencv-python-headless
	.venv-peers/bin/pip install --quiet --force-reinstall --no-deps opencv-contrib-python-headless
