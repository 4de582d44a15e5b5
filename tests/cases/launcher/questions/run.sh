# Options that answer and run no program, and the stream on which each answers.
# Modes: default hotspot-vm
for option in -version --version -fullversion --full-version -showversion --show-version -help -h '-?' --help -X \
              --help-extra --list-modules --validate-modules "-d java.sql" "-XshowSettings:vm --version" ""; do
    "$JAVA" $option >out 2>err
    echo "$option: status $?$([ -s out ] && echo ', stdout')$([ -s err ] && echo ', stderr')"
done
"$JAVA" -version 2>&1 | grep -o 64-Bit
"$JAVA" --help | diff - <("$JDK/bin/java" --help)
"$JAVA" --limit-modules java.logging --list-modules | cut -d@ -f1
