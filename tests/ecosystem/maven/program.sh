# shellcheck shell=bash
# Maven builds and tests a project that uses JUnit, Mockito's inline mocks, JaCoCo and Lombok.
prepare() {
  mvn -B -q org.apache.maven.plugins:maven-dependency-plugin:3.8.1:unpack -DoutputDirectory=. \
    -Dartifact=org.apache.maven:apache-maven:3.9.11:zip:bin
  apache-maven-3.9.11/bin/mvn -B -q verify
}

run() {
  cp -r "$HERE/pom.xml" "$HERE/src" .
  "$HERE/apache-maven-3.9.11/bin/mvn" -B --offline verify >log || { tail -n 60 log >&2 && false; }
  grep -E 'Tests run:.*[0-9]$|BUILD' log
  sort target/site/jacoco/jacoco.csv
}
