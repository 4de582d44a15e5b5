#!/usr/bin/env bash
# Prints the home of a JDK 25: CARAFE_JDK, JAVA_HOME, the system's, or one of the arguments.
# Status 1: there is none. Status 2: CARAFE_JDK names something else.

# A distribution of Carafe is a Java home too, but no reference to build and test against.
is_jdk() {
  grep -qs '^JAVA_VERSION="25[."]' "$1/release" && ! grep -qs '^CARAFE_VERSION=' "$1/release" &&
    [[ -x $1/bin/javac && -f $1/include/jni.h ]]
}

if [[ ${CARAFE_JDK-} ]] && ! is_jdk "$CARAFE_JDK"; then
  echo "CARAFE_JDK is $CARAFE_JDK, which is not the home of a JDK 25 (with release, bin/javac and include/jni.h)." >&2
  exit 2
fi
javac=$(realpath -q "$(command -v javac)")
for home in "${CARAFE_JDK-}" "${JAVA_HOME-}" "${javac%/bin/javac}" /usr/lib/jvm/* "$@"; do
  is_jdk "$home" && exec realpath "$home"
done
exit 1
