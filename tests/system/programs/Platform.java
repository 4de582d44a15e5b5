import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;

/** What the VM does differently on Windows. */
public class Platform {
    static native void fault();

    static int depth;

    static void recurse() {
        depth++;
        recurse();
    }

    static int depthOfStack(long bytes) throws InterruptedException {
        depth = 0;
        Thread thread = new Thread(null, () -> {
            try {
                recurse();
            } catch (StackOverflowError expected) {
                return;
            }
        }, "deep", bytes);
        thread.start();
        thread.join();
        return depth;
    }

    static void interruptWaitForChild() throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java.exe").toString();
        Process child = new ProcessBuilder(java, "-jar", System.getProperty("java.class.path"), "child").start();
        Thread main = Thread.currentThread();
        Thread.ofPlatform().start(() -> {
            LockSupport.parkNanos(200_000_000);
            main.interrupt();
        });
        try {
            child.waitFor();
        } catch (InterruptedException expected) {
            System.out.println("interrupted");
        }
        child.getOutputStream().close();
        System.out.println("child " + child.waitFor());
    }

    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "child" -> System.exit(System.in.read() + 6);
            case "interrupt" -> interruptWaitForChild();
            case "stack" -> System.out.println(depthOfStack(64 << 20) > 20 * depthOfStack(256 << 10));
            case "temporary" -> System.out.println(Files.deleteIfExists(Files.createTempFile("東京", null)));
            case "fault" -> {
                System.loadLibrary("fault");
                fault();
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
