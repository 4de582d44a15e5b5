# Lambdas, method references and concatenation are the same whether the VM links them or the class library does.
"$JDK/bin/javac" -encoding UTF-8 ./*.java || exit 1
"$JAVA" Main | tee linked
"$JAVA" -XX:+IgnoreUnrecognizedVMOptions -XX:-LinkCallSitesDirectly Main | diff linked -
