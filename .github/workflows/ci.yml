name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    container:
      image: debian:bookworm
      # The tests of a full disk mount a small tmpfs.
      options: --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    timeout-minutes: 30
    env:
      # The public studies are other people's data, and are not in the repository.
      ANCHORLINE_CI_WITHOUT_STUDIES: "1"
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git ca-certificates
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run
