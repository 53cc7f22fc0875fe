name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: |
            21
            25
            17
      - run: rustup update stable
      - run: sudo apt-get update && sudo apt-get install -y locales
      - run: JDK17_HOME="$JAVA_HOME_17_X64" JDK21_HOME="$JAVA_HOME_21_X64" JDK25_HOME="$JAVA_HOME_25_X64" .ci/run
