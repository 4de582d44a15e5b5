# shellcheck shell=bash
# Test suites that others wrote: a line for each test, with its outcome. A test need not pass, only end as on HotSpot.
prepare() {
  fetch com.google.guava:guava-testlib:33.8.0-jre org.apache.commons:commons-{lang3:3.20.0,collections4:4.5.0,math3:3.6.1}{,:tests} \
    org.junit.jupiter:junit-jupiter:5.14.1 org.junit.vintage:junit-vintage-engine:5.14.1 org.junit.platform:junit-platform-launcher:1.14.1 \
    org.junit-pioneer:junit-pioneer:2.3.0 org.easymock:easymock:5.6.0 org.mockito:mockito-core:5.24.0 org.apache.commons:commons-text:1.15.0 \
    commons-io:commons-io:2.22.0 commons-codec:commons-codec:1.19.0 org.openjdk.jmh:jmh-core:1.37
  compile
}

suite() {
  timed "$1" launch -Xmx2g --add-opens=java.base/java.{lang,lang.reflect,util,time,time.chrono}=ALL-UNNAMED Outcomes "$@"
}

run() {
  suite guava LibraryCollections
  suite collections org.apache.commons.collections4
  suite lang org.apache.commons.lang3
  suite math org.apache.commons.math3.{analysis.polynomials,complex,dfp,fraction,geometry,linear,primes,transform,util}
}
