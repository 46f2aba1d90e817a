# Shows warplint's findings on the lines of a pull request, through GitHub's code scanning. Save it
# in .github/workflows/, and replace the runner's labels and the program. The runner has a GPU, jq,
# and warplint on PATH. Build native code with -g, and kernels with -lineinfo, to get their lines.
name: warplint
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
  security-events: write
  actions: read # only for a private repository
jobs:
  warplint:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v5
      - name: Run the program
        run: warplint run --fail-on error --format sarif --output warplint.sarif -- python train.py
      # A run that saw nothing has no findings, and to upload it would close every alert.
      - name: Check that the GPU's work was seen
        id: seen
        if: ${{ !cancelled() }}
        run: jq --exit-status '.runs[0].invocations[0].executionSuccessful' warplint.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.seen.outcome == 'success' }}
        with:
          sarif_file: warplint.sarif
          category: warplint
