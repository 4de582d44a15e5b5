# shellcheck shell=bash
# jshell and javadoc.
prepare() { "$JDK/bin/jar" xf "$JDK/lib/src.zip" java.base/java/util/concurrent/atomic; }

run() {
  "$JAVA_HOME/bin/jshell" -s - <<'END'
record Pair(int left, String right) {}
int twice(int n) { return 2 * n; }
System.out.println(IntStream.range(0, 4).mapToObj(i -> new Pair(twice(i), "" + i)).toList());
int twice(int n) { return n + n + 1; }
System.out.println(twice(20));
END
  "$JAVA_HOME/bin/javadoc" -quiet -notimestamp -Xdoclint:none -d pages --patch-module "java.base=$HERE/java.base" \
    -tag apiNote -tag implSpec -tag implNote "$HERE"/java.base/java/util/concurrent/atomic/*.java >&2
  find pages -name '*.html' | sort | xargs sha256sum
}
