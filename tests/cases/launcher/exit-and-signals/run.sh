# How a process ends: exit statuses, shutdown hooks, threads that outlive main, signals; and which thread runs main.
# Modes: default hotspot-vm openjdk-launcher
"$JDK/bin/javac" Ending.java || exit 1
for how in thread return "exit 3" "exit 259" "exit -1" halt throw throw-elsewhere exit-elsewhere \
           outlive outlive-throw daemon halt-in-hook; do
    echo "-- $how"
    "$JAVA" Ending $how
    echo "status $?"
done

mkfifo pipe
signalled() {
    echo "-- $*"
    env --default-signal "$JAVA" "${@:2}" Ending wait > pipe &
    { read -r line; echo "$line"; kill -"$1" $!; cat; wait $!; } < pipe 2>/dev/null
    echo "status $?"
}
signalled TERM
signalled INT
signalled HUP
signalled TERM -Xrs
