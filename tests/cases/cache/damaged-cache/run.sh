# A cache that is unusable or damaged changes nothing in a program's output.
# Modes: default
. "$CASES/cache/support.sh"
make_work
export CARAFE_CACHE=$PWD/cache
mkdir cache
run() { echo "$1: $("${@:2}" "$JAVA" -XX:-BackgroundCompilation -jar work.jar 2>&1; echo "status $?")"; }

noise() { "$JDK/bin/java" -cp classes 'Work$Noise' "$@"; }
halve() { for file; do truncate -s $(($(stat -c %s "$file") / 2)) "$file"; done; }
damage() {
    mapfile -d '' files < <(find cache -type f -print0)
    [ ${#files[@]} = 0 ] || { chmod u+w "${files[@]}" && "${@:2}" "${files[@]}"; } || exit 1
    run "$1"
    run "and again"
    check_warm
}
run "first"
run "second"
check_warm
damage "files halved" halve
damage "scattered bytes changed" noise 256 509
damage "files full of noise" noise 0 1
damage "files emptied" truncate -s 0

echo "not a folder" > plain
run "cache is a file" env CARAFE_CACHE="$PWD/plain"
run "cache is below a file" env CARAFE_CACHE="$PWD/plain/below"
run "HOME is a file" env -u CARAFE_CACHE -u XDG_CACHE_HOME HOME="$PWD/plain"
run "HOME is unset" env -u CARAFE_CACHE -u XDG_CACHE_HOME -u HOME
cat plain
