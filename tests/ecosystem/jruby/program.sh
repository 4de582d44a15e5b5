# shellcheck shell=bash
# JRuby, which leans on invokedynamic, and calls the system through its own native bridge.
prepare() { fetch org.jruby:jruby-complete:10.0.2.0; }

run() { launch org.jruby.Main "$HERE/main.rb"; }
