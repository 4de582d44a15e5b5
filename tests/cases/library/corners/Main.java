import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.lang.management.*;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.*;

public class Main {
    static long sink;

    /** The error may come at any later call. */
    static String faulting(Runnable access) {
        try {
            access.run();
            for (int i = 0; i < 100; i++) Thread.sleep(1);
            return "no error";
        } catch (InternalError | InterruptedException e) {
            return e.getClass().getName();
        }
    }

    static Object cutShort() throws Exception {
        try (var file = FileChannel.open(Path.of("mapped"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            Runnable[] accesses = {() -> sink += mapped.get(9000), () -> sink += mapped.getLong(9000), () -> mapped.putShort(9000, (short) 5),
                () -> mapped.putDouble(9000, sink), () -> mapped.get(9000, new byte[3000]), () -> mapped.put(9000, new byte[100])};
            for (int i = 0; i < 20_000; i++) accesses[i % accesses.length].run();
            file.truncate(0);
            var outcomes = java.util.Arrays.stream(accesses).map(Main::faulting).distinct().toList();
            file.write(ByteBuffer.wrap(new byte[] {42}), 9000);
            return outcomes + ", then " + mapped.get(9000);
        }
    }

    static final ReentrantLock[] locks = new ReentrantLock[50_000];

    static void lockAll(int depth) {
        locks[depth].lock();
        lockAll(depth + 1);
    }

    /** A lock that a stack overflow cuts short would be taken, and have no owner. */
    static Object halfLocked() throws Exception {
        int[] broken = {0};
        for (int size = 0; size < 8; size++) {
            java.util.Arrays.setAll(locks, i -> new ReentrantLock());
            Thread thread = new Thread(null, () -> {
                try {
                    lockAll(0);
                } finally {
                    for (ReentrantLock lock : locks) if (lock.isLocked() != lock.isHeldByCurrentThread()) broken[0]++;
                }
            }, "deep", 200_000 + 4096 * size);
            thread.setUncaughtExceptionHandler((ended, overflow) -> {});
            thread.start();
            thread.join();
        }
        return broken[0];
    }

    static Object oldest(int minor) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Old" + minor), type -> type.withVersion(45, minor)
            .withMethodBody("seven", MethodTypeDesc.of(ConstantDescs.CD_int), ClassFile.ACC_STATIC, code -> code.bipush(7).ireturn()));
        return MethodHandles.lookup().defineClass(bytes).getDeclaredMethod("seven").invoke(null);
    }

    /** Nothing that calls out of the method comes before its throw. */
    static synchronized String caught(Throwable given) {
        try {
            throw given;
        } catch (Throwable e) {
            return "caught";
        }
    }

    static Object overThreshold() throws Exception {
        var told = new java.util.concurrent.LinkedBlockingQueue<String>();
        ((javax.management.NotificationEmitter) ManagementFactory.getMemoryMXBean())
            .addNotificationListener((notice, unused) -> told.add(notice.getType()), null, null);
        MemoryPoolMXBean old = ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported()).findAny().get();
        old.setCollectionUsageThreshold(30 << 20);
        System.gc();
        byte[] large = new byte[40 << 20];
        System.gc();
        return told.poll(30, java.util.concurrent.TimeUnit.SECONDS) + " " + old.getCollectionUsageThresholdCount() + " " + large[0];
    }

    public static void main(String[] args) {
        Check.once("the heap passes a threshold", Main::overThreshold);
        Check.once("the time of compiling is known", () -> ManagementFactory.getCompilationMXBean() == null
            || ManagementFactory.getCompilationMXBean().getTotalCompilationTime() >= 0);
        Check.hot("a parameter is thrown at once", () -> caught(new Error()) + " " + Thread.holdsLock(Main.class));
        Check.once("a mapped file is cut short", Main::cutShort);
        Check.once("locks left half taken", Main::halfLocked);
        Check.once("class files of version 45.0 and 45.2", () -> oldest(0) + " " + oldest(2));
        Check.once("a proxy for a method handle", () -> MethodHandleProxies.asInterfaceInstance(IntBinaryOperator.class,
            MethodHandles.lookup().findStatic(Math.class, "max", MethodType.methodType(int.class, int.class, int.class))).applyAsInt(3, 4));
        Check.once("a package of the platform's", () -> java.sql.Date.class.getClassLoader().getDefinedPackage("java.sql"));
        Check.once("the flight recorder is there, or says that it is not", () -> {
            new jdk.jfr.Event() {}.commit();
            if (jdk.jfr.FlightRecorder.isAvailable()) return true;
            try {
                return jdk.jfr.FlightRecorder.getFlightRecorder() == null;
            } catch (IllegalStateException expected) {
                return true;
            }
        });
    }
}
