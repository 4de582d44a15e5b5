# shellcheck shell=bash
# What each program.sh can use. See ecosystem.py.

# Copies GROUP:ARTIFACT:VERSION[:CLASSIFIER]... and all that they need into lib.
fetch() {
  local each group artifact version classifier
  {
    echo '<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>a</artifactId><version>1</version><dependencies>'
    for each; do
      IFS=: read -r group artifact version classifier <<<"$each"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version><classifier>$classifier</classifier></dependency>"
    done
    echo '</dependencies></project>'
  } >fetched.xml
  mvn -B -q --strict-checksums -f fetched.xml org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
    -DoutputDirectory=lib -DincludeScope=runtime
}

compile() { "$JDK/bin/javac" -Xlint:all,-classfile,-path -Werror -parameters -proc:none -cp 'lib/*' -d classes ./*.java; }

# `java` with those classes and jars.
launch() { "$JAVA" --enable-native-access=ALL-UNNAMED -cp "$HERE/classes:$HERE/lib/*" "$@"; }

free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }

# Waits until COUNT lines of FILE match PATTERN, for as long as the last server that was started lives.
await() {
  until (($(grep -c "$3" "$2") >= $1)); do
    kill -0 $! || { cat "$2" >&2 && return 1; }
    sleep 0.1
  done
}

# Runs the rest of the arguments, and prints how long that took.
timed() {
  local TIMEFORMAT="time: $1 %1R s"
  { time "${@:2}" 2>&3; } 3>&2 2>&1
}
