# A program's secrets stay out of the cache, and a cache that another user can write is not used.
# Modes: default
. "$CASES/cache/support.sh"
"$JDK/bin/javac" -d secrets Secrets.java && "$JDK/bin/jar" cfe secrets.jar Secrets -C secrets . || exit 1
for _ in 1 2 3; do SECRET=Qz7#Wx9%Kj3@ java -Dsecret=Vb5=Hn2~Ry8^ -jar secrets.jar 'Tg4&Mp6+Dc1;'; done
check_warm

holds() { LC_ALL=C grep -ralP "$1" "$CARAFE_CACHE"; }
lacks() { ! holds "$1"; }
check "the search finds a literal of the program" holds "not a secret"
# Four characters are what an int holds. The last forms are UTF-16 and big-endian.
for part in 'Qz7#' 'Wx9%' 'Kj3@' 'Vb5=' 'Hn2~' 'Tg4&' 'Dc1;' 'Q\x00z\x007\x00#' '#7zQ'; do
    check "no $part" lacks "$part"
done
is_private() { [[ $(stat -c %a "$CARAFE_CACHE") == 700 ]]; }
check "only its owner can enter the folder" is_private

make_work
work
work
check_warm
check "stored code is used" work_is_stored
says_unused() { carafe cache explain | grep "is not used"; }
for bit in g+w o+w; do
    chmod $bit "$CARAFE_CACHE"
    before=$(cat "$CARAFE_CACHE"/* 2>/dev/null | cksum)
    check "a folder with $bit is not read" work_is_compiled
    check "nor written" test "$before" = "$(cat "$CARAFE_CACHE"/* 2>/dev/null | cksum)"
    check "and explain says so" says_unused
    chmod go-w "$CARAFE_CACHE"

    chmod $bit "$CARAFE_CACHE"/*
    check "explain knows of a file with $bit" says_unused
    check "which is not read" work_is_compiled
    check "but replaced" work_is_stored
done 2>/dev/null
# Only root can give a file away.
given_away() { ((EUID != 0)) || { chown 65534 "$@" && work_is_compiled; }; }
check "another user's file is not read" given_away "$CARAFE_CACHE"/*
check "another user's folder is not read" given_away "$CARAFE_CACHE"
