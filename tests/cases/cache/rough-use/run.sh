# The right output after kills, on a full disk, with another heap, in a crowd, and while the cache is being cleared.
# Modes: default
. "$CASES/cache/support.sh"
make_work
started=${EPOCHREALTIME/./}
right=$(work)
microseconds=$((${EPOCHREALTIME/./} - started))
echo "$right"
same() { local output; output=$(work "${@:2}"); [[ $output == "$right" ]] || echo "$1: $output"; }

echo "== kills"
RANDOM=1
for ((round = 0; round < ${KILLS:-12}; round++)); do
    ((round % 3)) || rm -rf "$CARAFE_CACHE" # A run that starts cold writes all the time.
    "$JAVA" -XX:-BackgroundCompilation -jar work.jar >/dev/null &
    sleep "$((microseconds * RANDOM / 32768))e-6"
    { kill -9 $! && wait $!; } 2>/dev/null
    same "after kill $round"
done
same "after the kills"
check_warm

echo "== a full disk"
for kilobytes in 0 1 20 100; do
    rm -rf "$CARAFE_CACHE"
    (ulimit -f $kilobytes && same "empty cache, $kilobytes KB")
    same "with room again"
    (ulimit -f $kilobytes && same "filled cache, $kilobytes KB" -Xverify:all)
done
same "after the full disk"
check_warm

echo "== other heaps and stacks"
for option in -Xmx16m -Xmx5g -Xmx30g -Xss300k; do
    same $option $option
    check_warm
done

echo "== 16 at once"
CARAFE_CACHE=$PWD/not/yet/made
for n in {1..16}; do same "number $n" & done
wait
same "after the crowd"
check_warm

echo "== cleared while in use"
for state in cold warm; do
    [[ $state == cold ]] || java -cp work.jar 'Work$Paused' </dev/null >/dev/null
    coproc java -cp work.jar 'Work$Paused'
    exec 3<&"${COPROC[0]}" 4>&"${COPROC[1]}"
    read -r line <&3 && echo "$state: $line"
    check "clear succeeds" carafe cache clear
    echo >&4
    cat <&3 && echo
    wait
done
same "after clearing"
same "and again"
check_warm
