name: shiphold%suffix

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: shiphold%suffix-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate%suffix:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # the trial merge and its base
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "%python"
      # Install what your agent needs here.
      # For your own package use `pip install -e .`: a copy cannot be run at the base commit.
      - uses: %action
        # env:
        #   MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
        with:
          %inputs
