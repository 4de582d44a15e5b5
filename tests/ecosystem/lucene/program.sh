# shellcheck shell=bash
# Lucene indexes and searches, through mapped memory segments.
prepare() { fetch org.apache.lucene:lucene-core:10.3.2 && compile; }

run() { launch Search; }
