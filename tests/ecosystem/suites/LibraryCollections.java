import com.google.common.collect.testing.*;
import junit.framework.*;

/** guava-testlib's suites for the collections of java.util. */
public class LibraryCollections {
    public static Test suite() {
        TestSuite all = new TestSuite();
        for (Test each : new Test[] {TestsForListsInJavaUtil.suite(), TestsForSetsInJavaUtil.suite(),
                TestsForQueuesInJavaUtil.suite(), TestsForMapsInJavaUtil.suite()}) all.addTest(each);
        return all;
    }
}
