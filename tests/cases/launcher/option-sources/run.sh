# Options from @argfiles, JDK_JAVA_OPTIONS, JAVA_TOOL_OPTIONS and _JAVA_OPTIONS, and which source wins.
# Modes: default hotspot-vm
unset JDK_JAVA_OPTIONS JAVA_TOOL_OPTIONS _JAVA_OPTIONS
"$JDK/bin/javac" Show.java || exit 1
try() { echo "-- $1"; shift; "$@"; echo "status $?"; }
refused() { echo "-- $1"; shift; "$@" >/dev/null 2>&1; echo "status $?"; }
printf '%s\n' '# a remark' '-Dt.a=file   -Dt.b="two words" # another' "'-Dt.c=say \"hi\"'" '"-Dt.d=#kept"' > options
printf -- '-Dt.a=whole Show\n"first argument" second' > whole
echo @options > nested
: > empty

try "argfile" "$JAVA" @options Show
try "later options win" "$JAVA" -Dt.b=early @options -Dt.a=late Show
try "main class and arguments in the file" "$JAVA" @empty @whole third
try "no expansion after the main class" "$JAVA" Show @options @@options
refused "missing argfile" "$JAVA" @absent Show
refused "argfiles do not nest" "$JAVA" @nested Show
refused "--disable-@files" "$JAVA" --disable-@files @options Show

try "JDK_JAVA_OPTIONS" env JDK_JAVA_OPTIONS="-Dt.a='x y' -Dt.b=env" "$JAVA" -Dt.b=line Show
try "JDK_JAVA_OPTIONS with an argfile" env JDK_JAVA_OPTIONS=@options "$JAVA" Show
refused "JDK_JAVA_OPTIONS with a main class" env JDK_JAVA_OPTIONS=Show "$JAVA" Show
refused "JDK_JAVA_OPTIONS with -jar" env JDK_JAVA_OPTIONS=-jar "$JAVA" Show
refused "JDK_JAVA_OPTIONS with an open quote" env JDK_JAVA_OPTIONS='-Dt.a="x' "$JAVA" Show
try "JAVA_TOOL_OPTIONS" env JAVA_TOOL_OPTIONS='  -Dt.a="x y"   -ea' "$JAVA" Show
refused "JAVA_TOOL_OPTIONS with an unknown option" env JAVA_TOOL_OPTIONS=-unknown "$JAVA" Show
try "JAVA_OPTIONS and JAVA_OPTS are not read" env JAVA_OPTIONS=-Dt.a=1 JAVA_OPTS=-Dt.b=1 "$JAVA" Show
all=(JAVA_TOOL_OPTIONS="-Dt.a=tool -Dt.b=tool -Dt.c=tool -Dt.d=tool" JDK_JAVA_OPTIONS="-Dt.b=jdk -Dt.c=jdk -Dt.d=jdk"
     _JAVA_OPTIONS=-Dt.d=underscore)
echo "-- all four sources: stdout, then stderr"
env "${all[@]}" "$JAVA" -Dt.c=line -Dt.d=line Show 2>notices
cat notices
