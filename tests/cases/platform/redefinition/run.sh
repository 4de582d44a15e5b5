# Redefining classes: what changes, what goes on as it began, and what is refused. The second run is warm.
# Modes: default interpreted compiled stress
set -e
mkdir old new
for version in old new; do
  sed "s/VERSION/$version/g" Subject.java >$version/Subject.java
done
"$JDK/bin/javac" -d out Main.java old/Subject.java
"$JDK/bin/javac" -d new new/Subject.java
printf 'Premain-Class: Main\nCan-Retransform-Classes: true\nCan-Redefine-Classes: true\n' >manifest
"$JDK/bin/jar" --create --file main.jar --manifest manifest -C out .
"$JAVA" -Xshare:off -javaagent:main.jar -cp main.jar Main >first
"$JAVA" -Xshare:off -javaagent:main.jar -cp main.jar Main | diff first -
cat first
