# Finding natives: name mangling, overloads, JNI_OnLoad, RegisterNatives, and the text of UnsatisfiedLinkError.
# Modes: default interpreted compiled stress
"$JDK/bin/javac" -d . Link.java || exit 1
library() { cc -shared -fPIC -I"$JDK/include" -I"$JDK/include/linux" -o "$@" || exit 1; }
library liblink.so link.c
library libfuture.so future.c
"$JAVA" --enable-native-access=ALL-UNNAMED -Djava.library.path=nowhere:. my_pkg.Link
echo "-- found through LD_LIBRARY_PATH"
LD_LIBRARY_PATH=$PWD "$JAVA" --enable-native-access=ALL-UNNAMED my_pkg.Link load-only
