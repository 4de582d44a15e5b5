# What the cache's cases share. HotSpot, which records their output, has no cache and so passes every check of one.

carafe() { "$JAVA_HOME/bin/carafe" "$@"; }

# check CLAIM COMMAND...
check() { if [[ $JAVA_HOME == "$JDK" ]] || "${@:2}" >checked 2>&1; then echo "ok: $1"; else echo "NOT SO: $1" && cat checked; fi; }

# Whether the last run counted some of what `carafe cache explain` describes with each of these words.
counted() {
    local words
    carafe cache explain | tee explained
    for words; do grep -qE "^ *[1-9][0-9]* .*$words" explained || return 1; done
}

# Compiling in the foreground makes what a run stores independent of the machine's load.
java() { "$JAVA" -XX:-BackgroundCompilation "$@"; }

make_work() { "$JDK/bin/javac" -d classes "$CASES/cache/Work.java" && "$JDK/bin/jar" cfe work.jar Work -C classes . || exit 1; }
work() { java "$@" -jar work.jar 2>&1; echo "status $?"; }
check_warm() { check "the last run was warm" counted "taken from stored jars" "compiled methods reused"; }

# For a cache that a run cannot write its counts to.
work_is_compiled() { work -XX:+PrintCompilation | grep '^Work::[^@]*\[quick\]'; }
work_is_stored() { ! work_is_compiled; }
