# shellcheck shell=bash
# Netty with its native transport and pooled direct buffers.
prepare() { fetch io.netty:netty-transport-native-epoll:4.2.21.Final:linux-x86_64 io.netty:netty-handler:4.2.21.Final && compile; }

run() { launch Echo; }
