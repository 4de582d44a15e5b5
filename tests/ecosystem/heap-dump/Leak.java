import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.File;
import java.lang.management.ManagementFactory;
import shark.*;

public class Leak {
    record Link(Link next, String name, long weight) {}

    static Link kept;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1000; i++) kept = new Link(kept, "link " + i, (long) i << 33);
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("heap.hprof", true);
        try (var graph = HprofHeapGraph.Companion.openHeapGraph(new File("heap.hprof"), null, HprofIndex.Companion.defaultIndexedGcRootTags())) {
            long weights = 0;
            String last = null;
            for (HeapValue value = graph.findClassByName("Leak").get("kept").getValue(); value.isNonNullReference();) {
                HeapObject.HeapInstance link = value.getAsObject().getAsInstance();
                weights += link.get("Leak$Link", "weight").getValue().getAsLong();
                last = link.get("Leak$Link", "name").getValue().readAsJavaString();
                value = link.get("Leak$Link", "next").getValue();
            }
            System.out.println(weights + ", " + last + ", " + graph.getGcRoots().stream().anyMatch(GcRoot.ThreadObject.class::isInstance));
        }
    }
}
