# The `carafe` command, a cache that is copied into an image, and the cap.
# Modes: default
. "$CASES/cache/support.sh"
make_work
# says STATUS PATTERN ARGUMENT...
says() { carafe "${@:3}" >said 2>&1; local status=$?; cat said; ((status == $1)) && grep -qE -- "$2" said; }

check "an absent cache is empty" says 0 "^0 programs" cache list
check "there is nothing to explain" says 1 "no run has left anything" cache explain
check "a wrong command is named" says 2 "no command .cache lst" cache lst
check "so is a needless argument" says 2 "does not take the argument work.jar" cache clear work.jar
check "warm needs a program" says 2 "needs the arguments" warm --
CARAFE_CACHE=off check "warm needs a cache" says 1 "cache is off" warm -- -jar work.jar
check "warm gives java's status" says 1 "Unable to access jarfile" warm -- -jar absent.jar
check "warm runs the program" says 0 "k0=" warm -- -jar work.jar
check "and leaves none of it to compile" work_is_stored
check_warm
check "list names it" says 0 "^[0-9-]{10} [0-9:]{5} +[0-9.]+ MB  work.jar$" cache list
check "explain takes a jar's path" says 0 "run of work.jar" cache explain "$PWD/work.jar"
check "and names one that it lacks" says 1 "nothing for other.jar" cache explain other.jar
cp work.jar $'odd\e[2J.jar' && java -jar odd*.jar && echo
check "a name cannot steer the terminal" says 0 'odd\?\[2J.jar' cache list

echo "== a read-only copy, with the program in another folder"
mkdir -p "$CARAFE_CACHE" image && cp -r "$CARAFE_CACHE" image/cache && cp work.jar image
(
    cd image || exit 1
    CARAFE_CACHE=$PWD/cache
    chmod -R a=rX cache
    work
    check "its code is used" work_is_stored
    chmod -R u+w cache
    work
    check_warm
)

echo "== the cap"
echo "someone's notes" >"$CARAFE_CACHE/notes.txt"
echo "another format" >"$CARAFE_CACHE/old.carafe-pack" && touch -d "1 year ago" "$CARAFE_CACHE/old.carafe-pack"
check "list shows a file of another format" says 0 "another format" cache list
bytes() { cat "$CARAFE_CACHE"/*.carafe-pack | wc -c; }
fills_only() {
    for n in {1..8}; do
        cp work.jar $n.jar && java -XX:MaxWarmCacheSize=$1 -jar $n.jar && (($(bytes) <= $1)) || return 1
    done
}
check "eight programs stay under it" fills_only 100000
check "the newest is kept" says 0 "8.jar" cache explain 8.jar
check "the oldest is dropped" says 1 "nothing for" cache explain 1.jar
check "and so is the other format" test ! -e "$CARAFE_CACHE/old.carafe-pack"
check "clear reports" says 0 "^Cleared [1-9]" cache clear
check "and leaves only what is not the cache's" test "$(ls "$CARAFE_CACHE")" = notes.txt
