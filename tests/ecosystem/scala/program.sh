# shellcheck shell=bash
# The Scala compiler, and what it made.
prepare() { fetch org.scala-lang:scala3-compiler_3:3.3.9; }

run() {
  mkdir out
  launch dotty.tools.dotc.Main -usejavacp -d out "$HERE/Main.scala"
  ls out
  "$JAVA" -cp "out:$HERE/lib/*" report
}
