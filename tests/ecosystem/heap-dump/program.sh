# shellcheck shell=bash
# Shark, a reader of HPROF files, opens a heap dump and follows a planted leak.
prepare() { fetch com.squareup.leakcanary:shark-graph:2.14 org.jetbrains:annotations:13.0 && compile; }

run() { launch Leak; }
