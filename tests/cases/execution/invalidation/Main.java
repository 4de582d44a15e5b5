import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;

public final class Main {
    static class Base {
        int value() {
            return 1;
        }
    }

    static final class Late extends Base {
        @Override
        int value() {
            return 2;
        }
    }

    private static final Object LOCK = new Object();
    private static volatile Base current = new Base();
    private static volatile CountDownLatch gate = new CountDownLatch(0);
    private static volatile long rounds;
    private static volatile Object garbage;

    private Main() {}

    static String spinning(long kept, double alsoKept) {
        while (current.value() == 1) {
            rounds++;
        }
        return "spinning " + (kept + alsoKept);
    }

    static String allocating(int[] kept) {
        while (current.value() == 1) {
            garbage = new long[100];
        }
        return "allocating " + kept[0];
    }

    static double waitFor(double result) throws InterruptedException {
        gate.await();
        return result;
    }

    static synchronized double returning(long kept) throws InterruptedException {
        return kept + waitFor(0.5) + current.value();
    }

    static int catching(int kept) throws InterruptedException {
        try {
            waitThenThrow();
            return -1;
        } catch (IllegalStateException e) {
            return kept + current.value();
        }
    }

    static void waitThenThrow() throws InterruptedException {
        synchronized (new Object()) {
            gate.await();
        }
        throw new IllegalStateException();
    }

    static int locking(float kept) {
        synchronized (LOCK) {
            return (int) kept + current.value();
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 3000; i++) {
            returning(i);
            catching(i);
            locking(i);
        }
        gate = new CountDownLatch(1);
        List<Callable<Object>> work = List.of(() -> returning(10), () -> catching(20), () -> locking(30),
            () -> allocating(new int[] {40}), () -> spinning(50, 0.25));
        List<FutureTask<Object>> tasks = new ArrayList<>();
        synchronized (LOCK) {
            for (Callable<Object> job : work) {
                tasks.add(new FutureTask<>(job));
                Thread thread = Thread.ofPlatform().start(tasks.getLast());
                while (tasks.size() <= 3 && thread.getState() == Thread.State.RUNNABLE) {
                    Thread.sleep(1);
                }
            }
            while (rounds < 1_000_000) {
                Thread.sleep(1);
            }
            current = (Base) Class.forName("Main$Late").getDeclaredConstructor().newInstance();
            System.gc();
            gate.countDown();
        }
        for (FutureTask<Object> task : tasks) {
            System.out.println(task.get());
        }
        System.out.println("locks released: " + returning(0) + " " + locking(0));
    }
}
