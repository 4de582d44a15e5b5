# shellcheck shell=bash
# JNA, sqlite-jdbc and zstd-jni.
prepare() { fetch net.java.dev.jna:jna:5.19.1 org.xerial:sqlite-jdbc:3.54.1.0 com.github.luben:zstd-jni:1.6.0-1 && compile; }

run() { launch -Djava.io.tmpdir=. -Djna.tmpdir=. Natives; }
