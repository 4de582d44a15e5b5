import java.lang.foreign.*;
import java.util.*;
import java.util.concurrent.*;

public class Main {
    static final ScopedValue<String> USER = ScopedValue.newInstance();

    public static void main(String[] args) throws Exception {
        CountDownLatch gate = new CountDownLatch(1);
        Thread waiter = Thread.ofPlatform().start(() -> { try { gate.await(); } catch (InterruptedException e) { System.out.println("interrupted"); } });
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
        Arrays.stream(waiter.getStackTrace()).forEach(System.out::println);
        System.out.println(Thread.getAllStackTraces().get(waiter)[1]);
        waiter.interrupt();
        waiter.join();
        System.out.println("ended: " + waiter.getStackTrace().length + " " + Thread.getAllStackTraces().containsKey(waiter));
        System.out.println(Thread.currentThread() + " in " + Thread.currentThread().getThreadGroup().getParent());

        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            System.out.println(executor.submit(() -> ScopedValue.where(USER, "guest").call(() -> {
                Thread.sleep(1);
                return List.of(Thread.currentThread().isVirtual(), USER.get(), Thread.getAllStackTraces().containsKey(Thread.currentThread()));
            })).get() + " " + USER.isBound());
        }

        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(64 << 20);
        CountDownLatch reading = new CountDownLatch(1);
        Thread reader = Thread.ofPlatform().start(() -> {
            try {
                for (long at = 0;; at = (at + 4096) % segment.byteSize(), reading.countDown()) segment.get(ValueLayout.JAVA_LONG, at);
            } catch (IllegalStateException e) {
                System.out.println(e.getMessage());
            }
        });
        reading.await();
        arena.close();
        reader.join();

        BlockingQueue<String> signals = new LinkedBlockingQueue<>();
        sun.misc.Signal.handle(new sun.misc.Signal("USR1"), signal -> signals.add(signal.toString()));
        sun.misc.Signal.raise(new sun.misc.Signal("USR1"));
        System.out.println(signals.take());
        Check.once("unknown signal", () -> new sun.misc.Signal("NONE"));
        Check.once("the VM's signal", () -> sun.misc.Signal.handle(new sun.misc.Signal("QUIT"), signal -> {}));
    }
}
