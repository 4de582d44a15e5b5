import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

public class Plugin extends Main.Base implements Main.Service {
    static final StringBuilder STATE = new StringBuilder("state");

    @Override public int weight() { return 7; }
    @Override public int serve(int value) { return value + STATE.length(); }

    public static IntSupplier lambda() { return () -> 11; }
    public static Throwable failure() { return new IllegalStateException(); }
    public static Object frame() {
        return StackWalker.getInstance().walk(frames -> frames.findFirst()).orElseThrow();
    }

    /** Nothing on the stack refers to this class but the frame itself. */
    public static void idle() {
        Main.entered = true;
        while (!Main.released) LockSupport.park();
        Main.result = STATE.toString();
    }
}
