# Fails a pull request that makes a function of `make bench` grow by over 3 points of its CPU.
# Copy it to .github/workflows/, and check-profile to ci/. The runner has Wick installed.
name: profile
on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: [self-hosted, linux]
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - run: make -C base bench && make -C new bench
      - run: sudo WICK_MAX_INCREASE=3% new/ci/check-profile base/bench new/bench
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: profiles
          path: "*.pb.gz"
