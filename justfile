# Recipes use the virtual environment in .venv, which `just install` makes.
bin := env("LORELOG_VENV", ".venv") / "bin"

# List the recipes
default:
    @just --list

# Make the virtual environment, with all that tests, checks and `bench sync` need
install:
    python3 -m venv {{ parent_directory(bin) }}
    {{ bin }}/pip install -c constraints.txt -e '.[test,lint,bench]'

# Run the tests
test *arguments:
    {{ bin }}/pytest -n auto {{ arguments }}

# Check style, types and the direction of imports
check:
    {{ bin }}/ruff check .
    {{ bin }}/ruff format --check .
    {{ bin }}/mypy --num-workers auto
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

# Pin every dependency in constraints.txt (needs uv)
pin:
    uv pip compile pyproject.toml --extra test --extra lint --extra bench --universal --python-version 3.11 --no-header --no-annotate --quiet -o constraints.txt
