# The Invocation API from a C host that opens libjvm.so: create, attach and detach threads, destroy.
# Modes: default
"$JDK/bin/javac" -d classes Guest.java || exit 1
cc -I"$JDK/include" -I"$JDK/include/linux" -o host host.c -ldl -pthread || exit 1
./host "$LIBJVM"
echo "status $?"
