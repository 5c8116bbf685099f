name: shiphold%suffix slow layers

on:
  push:
    branches: %branches
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

# A group for each commit: in a shared one, a waiting merge would be dropped for the next.
concurrency:
  group: shiphold-slow%suffix-${{ github.event_name }}-${{ github.sha }}

jobs:
  slow%suffix:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a push may bring any number of commits
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "%python"
      # Install what your agent needs here.
      - uses: %action
        # env:
        #   MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
        with:
          key: slow%suffix
          # A merge is compared with the commit before it. At night, only absolute bounds apply.
          command: ${{ github.event_name == 'push' && 'gate' || 'run' }}%nightly
          %inputs
