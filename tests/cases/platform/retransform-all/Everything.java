import java.lang.classfile.*;
import java.lang.instrument.*;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.stream.*;

/** Replaces every method of every class, with its constants renumbered, while another thread is running them. */
public class Everything {
    static Instrumentation instrumentation;
    static volatile boolean isDone;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static String work() {
        return IntStream.range(0, 200).boxed().collect(Collectors.groupingBy(i -> "k" + i % 7, TreeMap::new, Collectors.summingInt(i -> i)))
            + String.format("%05d", new java.math.BigInteger("123456789").pow(3).bitLength());
    }

    public static void main(String[] args) throws Exception {
        String expected = work();
        Thread worker = Thread.ofVirtual().start(() -> {
            for (; !isDone; Thread.yield()) if (!work().equals(expected)) System.out.println("wrong");
        });
        ClassFile files = ClassFile.of(ClassFile.ConstantPoolSharingOption.NEW_POOL);
        ClassTransform rewritten = ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL);
        files.transformClass(files.parse(java.nio.file.Path.of("Everything.class")), rewritten);
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(Module module, ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                return old != null ? files.transformClass(files.parse(bytes), rewritten) : null;
            }
        }, true);
        Class<?>[] all = Arrays.stream(instrumentation.getAllLoadedClasses()).filter(instrumentation::isModifiableClass).toArray(Class<?>[]::new);
        instrumentation.retransformClasses(all);
        int right = 0;
        for (int i = 0; i < 2000; i++) right += work().equals(expected) ? 1 : 0;
        isDone = true;
        worker.join();
        System.out.println((all.length > 500) + " " + right);
    }
}
