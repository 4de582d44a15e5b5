import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntSupplier;
import java.util.function.IntUnaryOperator;

public class Main {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle POSITIVE = SITE.dynamicInvoker();
    static final LongAdder total = new LongAdder();
    public static volatile Throwable last = new Throwable();

    public static class Guest implements IntUnaryOperator {
        static final int[] STEP = {3};

        @Override public int applyAsInt(int value) {
            if (value % 97 == 0) Thread.yield();
            if (value % 501 == 0) last = new Throwable();
            IntSupplier step = () -> STEP[0];
            return value + step.getAsInt();
        }
    }

    static int drive(IntUnaryOperator guest, int calls) throws Throwable {
        int sum = 0;
        for (int i = 0; i < calls; i++) sum += guest.applyAsInt(i) - i + Integer.signum((int) POSITIVE.invokeExact());
        return sum;
    }

    static void work(byte[] bytes, Random random) {
        try {
            for (int round = 0; round < 120; round++) {
                Class<?> c = new ClassLoader() { final Class<?> made = defineClass(null, bytes, 0, bytes.length); }.made;
                IntUnaryOperator guest = (IntUnaryOperator) c.getConstructor().newInstance();
                total.add(drive(guest, random.nextInt(3000)));
                MethodHandle handle = MethodHandles.publicLookup()
                        .findVirtual(c, "applyAsInt", MethodType.methodType(int.class, int.class)).bindTo(guest);
                for (int i = 0; i < 300; i++) total.add((int) handle.invokeExact(i));
                SITE.setTarget(MethodHandles.constant(int.class, 1 + round));
                total.add(Integer.signum(last.getStackTrace().length));
                if (round % 20 == 0) Thread.getAllStackTraces();
            }
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Files.readAllBytes(Path.of("out/Main$Guest.class"));
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            Random random = new Random(i);
            threads.add((i < 7 ? Thread.ofVirtual() : Thread.ofPlatform()).start(() -> work(bytes, random)));
        }
        for (Thread thread : threads) {
            while (!thread.join(java.time.Duration.ofMillis(20))) System.gc();
        }
        System.out.println(total);
    }
}
