#!/usr/bin/env bash
# Set up and run the tests. Arguments go to pytest.
EXTRAS="[dev]" source "$(dirname "$0")/setup.sh"
python -m pytest --quiet --numprocesses 2 "$@"
