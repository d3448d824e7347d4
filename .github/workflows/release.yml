# Builds and tries the packages of every platform, and for a `v*` tag publishes them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Each on its own platform, since the build runs what it has built.
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -F "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup toolchain install
      - run: scripts/dist
      - if: runner.os != 'Windows'
        run: scripts/check-install wheel uv npm archive
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  crate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install
      - run: scripts/check-install crate

  publish:
    if: github.ref_type == 'tag'
    needs: [build, crate]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install
      - run: scripts/package
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          path: artifacts
      - name: Gather the packages
        run: |
          mkdir archives wheels npm
          cp artifacts/*/*.tar.gz archives
          cp artifacts/*/*.whl wheels
          cp artifacts/*/agents-lens-{darwin,linux,win32}-*.tgz npm
      - name: Publish the archives
        working-directory: archives
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Publish the wheels
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
      - name: Publish to npm, the launcher last
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in ./npm/*.tgz ./artifacts/ubuntu-24.04/agents-lens-[0-9]*.tgz; do npm publish "$package"; done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - name: Publish the crates
        working-directory: target/crates
        run: cargo publish --package agents-lens-host --package agents-lens --allow-dirty --no-verify
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
