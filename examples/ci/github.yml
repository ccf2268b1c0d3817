# Copy to .github/workflows/registers.yml. The job needs no GPU.
name: registers

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  # For the upload. In a private repository it also reads this workflow's run.
  actions: read
  security-events: write

jobs:
  audit:
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04
    steps:
      - name: Install the build tools
        run: apt-get update && apt-get install -y --no-install-recommends cmake git make python3-pip

      - uses: actions/checkout@v4

      - name: Install sasslens
        run: pip install --break-system-packages tools/sasslens-*.whl

      - name: Build
        run: cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build --parallel

      - name: Audit
        run: >
          sasslens check build/libfilters.a --format github
          --also markdown="$GITHUB_STEP_SUMMARY" --also sarif=registers.sarif

      # Optional: a private repository needs a licence for code scanning.
      - name: Upload the findings
        if: ${{ !cancelled() && hashFiles('registers.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: registers.sarif
          category: sasslens
