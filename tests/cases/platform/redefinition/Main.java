import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.concurrent.*;

@SuppressWarnings("deprecation")
public class Main {
    static Instrumentation instrumentation;

    static class Heir extends Subject {}

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static byte[] bytesOf(String folder, Class<?> type) throws Exception { return Files.readAllBytes(Path.of(folder, type.getName() + ".class")); }

    static void become(String folder) {
        try {
            instrumentation.redefineClasses(new ClassDefinition(Subject.class, bytesOf(folder, Subject.class)),
                new ClassDefinition(Greeting.class, bytesOf(folder, Greeting.class)));
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static void refused(String what, ClassTransform change) throws Exception {
        try {
            ClassFile files = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS);
            instrumentation.redefineClasses(new ClassDefinition(Greeting.class, bytesOf("out", Greeting.class)),
                new ClassDefinition(Subject.class, files.transformClass(files.parse(bytesOf("new", Subject.class)), change)));
            System.out.println(what + ": accepted");
        } catch (UnsupportedOperationException | LinkageError e) {
            System.out.println(what + ": " + e + "; still " + new Subject().greet());
        }
    }

    public static void main(String[] args) throws Throwable {
        Subject early = new Heir();
        MethodHandle handle = MethodHandles.lookup().findVirtual(Subject.class, "virtual", MethodType.methodType(String.class));
        var reflected = Subject.class.getDeclaredMethod("direct");
        Callable<String> all = () -> String.join(", ", Subject.direct(), early.virtual(), early.greet(), early.throughLambda(),
            new Subject().throughLambda(), (String) reflected.invoke(null), Subject.where(), "" + Subject.spin(5000),
            Subject.class.getAnnotation(Deprecated.class).since());
        System.out.println(all.call() + ", " + handle.invoke(early));

        var paused = new CountDownLatch(2);
        var resume = new CompletableFuture<Void>();
        var tasks = new ArrayList<FutureTask<String>>();
        for (Thread.Builder kind : List.of(Thread.ofPlatform(), Thread.ofVirtual())) {
            tasks.add(new FutureTask<>(() -> Subject.around(() -> { paused.countDown(); resume.join(); })));
            kind.start(tasks.getLast());
        }
        paused.await();
        System.out.println(Subject.around(() -> become("new")));
        System.gc();
        resume.complete(null);
        for (var task : tasks) System.out.println(task.get());
        System.out.println(all.call() + ", " + handle.invoke(early));

        // A loop that is compiled, with the callee in it, must see the change.
        for (String[] step : new String[][] {{"out", "old"}, {"new", "new"}}) {
            var isHot = new CountDownLatch(1);
            Thread spinner = Thread.ofPlatform().start(() -> {
                for (int i = 0; !Subject.direct().equals(step[1]); i++) if (i == 1_000_000) isHot.countDown();
            });
            isHot.await();
            become(step[0]);
            spinner.join();
            System.out.println(all.call());
        }

        java.lang.ref.WeakReference<ClassLoader> first = null;
        for (int i = 0; i < 10; i++) {
            var loader = new java.net.URLClassLoader(new java.net.URL[] {Path.of("out").toUri().toURL()}, null);
            Class<?> copy = loader.loadClass("Subject");
            instrumentation.redefineClasses(new ClassDefinition(copy, bytesOf("new", copy)));
            var spin = copy.getDeclaredMethod("spin", int.class);
            spin.setAccessible(true);
            if (!spin.invoke(null, 5000).equals(Subject.spin(5000))) System.out.println("a copy differs");
            if (first == null) first = new java.lang.ref.WeakReference<>(loader);
        }
        for (int i = 0; i < 100 && first.get() != null; i++, Thread.sleep(10)) System.gc();
        System.out.println("a redefined class is unloaded: " + (first.get() == null));

        refused("a field more", ClassTransform.endHandler(type -> type.withField("more", CD_int, 0)));
        refused("a method more", ClassTransform.endHandler(type -> type.withMethodBody("more", MTD_void, 0, CodeBuilder::return_)));
        refused("a method less", ClassTransform.dropping(part -> part instanceof MethodModel m && m.methodName().equalsString("spin")));
        refused("no interface", ClassTransform.dropping(part -> part instanceof Interfaces));
        refused("final", ClassTransform.endHandler(type -> type.withFlags(ClassFile.ACC_FINAL | ClassFile.ACC_SUPER)));
        refused("unsound", ClassTransform.transformingMethodBodies((code, part) -> code.with(part instanceof ReturnInstruction ? ReturnInstruction.of(TypeKind.FLOAT) : part)));

        // A class of the library calls the agent's, which it can see once that is on the boot class path.
        Path jar = Path.of("probe.jar");
        try (var out = new java.util.jar.JarOutputStream(Files.newOutputStream(jar))) {
            out.putNextEntry(new java.util.zip.ZipEntry("Probe.class"));
            out.write(ClassFile.of().build(ClassDesc.of("Probe"), type -> type.withField("seen", CD_int, ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC)));
        }
        instrumentation.appendToBootstrapClassLoaderSearch(new java.util.jar.JarFile(jar.toFile()));
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(Module module, ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (old != BitSet.class && old != Object.class) return null;
                return ClassFile.of().transformClass(ClassFile.of().parse(bytes), ClassTransform.transformingMethodBodies(
                    method -> method.methodName().equalsString(old == BitSet.class ? "isEmpty" : "toString"), (code, part) -> {
                        if (part instanceof ReturnInstruction) code.loadConstant(old.getName().length()).putstatic(ClassDesc.of("Probe"), "seen", CD_int);
                        code.with(part);
                    }));
            }
        }, true);
        instrumentation.retransformClasses(BitSet.class, Object.class);
        var seen = Class.forName("Probe").getField("seen");
        System.out.println(new BitSet().isEmpty() + " " + seen.get(null) + " " + seen.getDeclaringClass().getClassLoader());
        seen.set(null, 0);
        System.out.println(new Object().toString().startsWith("java.lang.Object@") + " " + seen.get(null));
        System.out.println(Arrays.asList(instrumentation.getAllLoadedClasses()).containsAll(List.of(Heir.class, int[].class, String[].class))
            + " " + instrumentation.getObjectSize(new long[100]));
    }
}
