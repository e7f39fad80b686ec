# Recipes use the virtual environment in .venv, which `just install` makes.
bin := env("LORELOG_VENV", ".venv") / "bin"

# List the recipes
default:
    @just --list

# Make the virtual environment, with all that tests, checks and `bench sync` need
install:
    python3.14 -m venv {{ parent_directory(bin) }}
    HNSWLIB_NO_NATIVE=1 {{ bin }}/pip install --no-cache-dir -c constraints.txt -e '.[test,lint,bench]'

# Run the tests
test *arguments:
    {{ bin }}/pytest -n auto {{ arguments }}

# Check style, types and the direction of imports
check:
    {{ bin }}/ruff check .
    {{ bin }}/ruff format --check .
    {{ bin }}/mypy
    {{ bin }}/lint-imports

# Format the code
format:
    {{ bin }}/ruff check --fix .
    {{ bin }}/ruff format .

# Run the demo
demo:
    {{ bin }}/lorelog demo

# Run a benchmark; without a name this lists them
bench *arguments:
    {{ bin }}/python -m bench {{ arguments }}

# Run the simulator on thousands of seeds
soak seeds="5000" *arguments:
    {{ bin }}/python -m bench.simulator --seeds {{ seeds }} {{ arguments }}

# Damage a home's files on many seeds, and repair it each time
corrupt seeds="1000" *arguments:
    {{ bin }}/python -m bench.corruption --seeds {{ seeds }} {{ arguments }}

# Put five real services through partitions, packet loss and kills (Linux, as root)
faults *arguments:
    {{ bin }}/python -m bench.faults {{ arguments }}

# Pin the latest release of every dependency in constraints.txt
pin:
    #!/usr/bin/env bash
    set -euo pipefail
    # The pins have no markers, since `pip download --platform` would read them for the computer
    # that runs it. Four are upper bounds, because some Macs need older releases of those.
    {{ bin }}/uv pip compile pyproject.toml --extra test --extra lint --extra bench --python-version 3.14 \
        --upgrade --python-platform x86_64-manylinux_2_28 --no-header --no-annotate --quiet -o constraints.txt
    sed -i.bak -E 's/^(cryptography|google-re2|onnxruntime|zeroconf)==/\1<=/' constraints.txt
    rm constraints.txt.bak

# Check that every supported platform gets wheels of all but hnswlib
wheels:
    #!/usr/bin/env bash
    set -euo pipefail
    export MACOSX_DEPLOYMENT_TARGET=13.0 UV_PYTHON_DOWNLOADS=never
    # hnswlib has no wheels and needs only numpy. uv cannot read its source for another platform.
    resolve() {
        {{ bin }}/uv pip compile pyproject.toml --excludes <(echo hnswlib) --no-header --no-annotate --no-progress "$@"
    }
    # An installer prefers a newer source release to an older wheel, so the two must agree.
    check() {
        usual=$(resolve "$@") && wheels=$(resolve "$@" --offline --only-binary :all:) &&
            diff <(echo "$usual") <(echo "$wheels") && echo "ok: $*" || { echo "FAILED: $*"; exit 1; }
    }
    export -f resolve check
    for platform in {x86_64,aarch64}-{manylinux_2_28,apple-darwin}; do
        echo "--python-platform $platform"
        echo "--python-platform $platform -c constraints.txt --extra test"
    done | xargs -L 1 -P 8 bash -c 'check "$@"' _
