# Runs the newest release of each real CLI, to learn of a changed format or screen before users do.
name: Nightly

on:
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install
      - run: cargo build --release --locked
      - uses: actions/upload-artifact@v4
        with:
          name: agents
          path: target/release/agents
          retention-days: 1

  live:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        agent: [claude, codex, opencode, gemini, copilot, pi, aider]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: agents
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Prepare the runner
        run: |
          chmod +x agents
          sudo apt-get update
          sudo apt-get install -y ripgrep tmux zstd
          # Codex's sandbox needs user namespaces.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Check the live states
        run: python tests/live/run.py --newest --binary agents ${{ matrix.agent }}
      - name: Check sub-commands, resuming and the default model's price
        if: ${{ !cancelled() }}
        run: python tests/live/check.py --newest --binary agents ${{ matrix.agent }}
      - name: Check the session files
        if: ${{ !cancelled() }}
        run: python tests/live/refresh.py --newest --binary agents --to fresh ${{ matrix.agent }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: fixtures-${{ matrix.agent }}
          path: fresh
          include-hidden-files: true
          if-no-files-found: ignore

  more:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: agents
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
      - run: chmod +x agents && sudo apt-get update && sudo apt-get install -y ripgrep tmux
      - name: Resume a session in each of the further CLIs
        run: python tests/live/more.py --binary agents
