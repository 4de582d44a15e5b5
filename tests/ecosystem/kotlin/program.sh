# shellcheck shell=bash
# The Kotlin compiler, and what it made.
prepare() { fetch org.jetbrains.kotlin:kotlin-compiler:2.2.21; }

run() {
  launch org.jetbrains.kotlin.cli.jvm.K2JVMCompiler -no-stdlib -no-reflect -cp "$(printf %s: "$HERE"/lib/kotlin{-stdlib-2,x-coroutines}*)" \
    -d out "$HERE/Main.kt"
  sha256sum out/*.class
  "$JAVA" -cp "out:$HERE/lib/*" MainKt
}
