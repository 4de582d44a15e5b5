import static org.junit.platform.engine.discovery.DiscoverySelectors.*;

import java.io.PrintStream;
import java.util.*;
import junit.framework.*;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.ClassNameFilter;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;

/** Runs the tests of some packages, or LibraryCollections, and prints their outcomes in order of name. */
public class Outcomes {
    public static void main(String[] args) {
        PrintStream out = System.out;
        System.setOut(System.err);
        List<String> lines = new ArrayList<>();
        if (args[1].equals("LibraryCollections")) {
            run(LibraryCollections.suite(), lines);
        } else {
            var request = LauncherDiscoveryRequestBuilder.request().filters(ClassNameFilter.includeClassNamePatterns(".*Test"),
                // These mostly sleep, or depend on the clock.
                ClassNameFilter.excludeClassNamePatterns(".*lang3[.](concurrent|time)[.].*"));
            for (int i = 1; i < args.length; i++) request.selectors(selectPackage(args[i]));
            LauncherFactory.create().execute(request.build(), new TestExecutionListener() {
                @Override
                public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                    if (!test.isTest() || !(test.getSource().orElse(null) instanceof MethodSource method)) return;
                    lines.add(method.getClassName() + "." + method.getMethodName() + " " + result.getStatus());
                    result.getThrowable().ifPresent(cause -> System.err.println(lines.getLast() + " " + cause));
                }
            });
        }
        lines.stream().sorted().forEach(out::println);
        System.exit(0);
    }

    static void run(Test test, List<String> lines) {
        if (test instanceof TestSuite suite) {
            suite.tests().asIterator().forEachRemaining(each -> run(each, lines));
            return;
        }
        TestResult result = new TestResult();
        test.run(result);
        lines.add(test + (result.wasSuccessful() ? " SUCCESSFUL" : " FAILED"));
    }
}
