# Splits one search among 20 jobs, and merges their results. docs/reference/shards.md says how to use it.
name: search

on:
  workflow_dispatch:
    inputs:
      flags:
        description: Flags for isrsim explore, apart from --shard and --json
        default: --faults all --skip-known --runs 2000000 --seed 1
        required: true

permissions:
  contents: read

defaults:
  run:
    shell: bash # with pipefail

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go install ./cmd/isrsim
      - name: Search
        env:
          FLAGS: ${{ inputs.flags }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        # Status 1 is a finding, which the merge reports.
        run: |
          read -ra flags <<<"$FLAGS"
          isrsim explore "${flags[@]}" --shard "$SHARD/$SHARDS" --json >"$RUNNER_TEMP/shard-$SHARD.json" || [[ $? == 1 ]]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard-${{ matrix.shard }}.json
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }} # also when a shard has failed, to say which
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go install ./cmd/isrsim
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - name: Merge
        run: |
          cd "$RUNNER_TEMP"
          isrsim merge shards/*.json --out finding.isr | tee merged.txt
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: result
          path: |
            ${{ runner.temp }}/merged.txt
            ${{ runner.temp }}/finding.isr
          overwrite: true
