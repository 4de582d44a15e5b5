# Fills the distribution's part of the warm cache, by running the distribution itself.
# cmake -DDIST=... -DSCRATCH=... -P fill.cmake
set(source "${CMAKE_CURRENT_LIST_DIR}/Exercise.java")
set(filling -XX:+FillShippedCache -XX:+FinishCompiling)
list(TRANSFORM filling PREPEND -J OUTPUT_VARIABLE tool_filling)
foreach(variable CLASSPATH JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS JDK_JAVAC_OPTIONS _JAVA_OPTIONS)
  unset(ENV{${variable}})
endforeach()

function(run tool)
  execute_process(COMMAND "${DIST}/bin/${tool}" ${ARGN} WORKING_DIRECTORY "${SCRATCH}" OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE "${DIST}/lib/server/shipped.pack" "${SCRATCH}")
file(MAKE_DIRECTORY "${SCRATCH}")
run(javac ${tool_filling} -d classes "${source}")
run(jar -J-XX:-UseWarmCache --create --file exercise.jar --main-class Exercise -C classes .)
run(java ${filling} -jar exercise.jar exercise.jar)
run(javac ${tool_filling} -g -Xlint:all -cp exercise.jar -d classes "${source}")
run(java ${filling} -m jdk.compiler/com.sun.tools.javac.Main -d classes "${source}")
run(java ${filling} "${source}")
# The plan that a program without one of its own follows; see jvm/cache/plan.cpp.
file(COPY_FILE "${SCRATCH}/exercise.jar" "${SCRATCH}/any-program.jar")
run(java ${filling} -jar any-program.jar)
