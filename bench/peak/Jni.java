package peak;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Crossings into crossings.c, and from there back into the VM. */
@State(Scope.Thread)
public class Jni {
    private final String text = "a string of ordinary length";
    private final int[] numbers = new int[64];
    private int value = 7;

    static {
        load();
    }

    public Jni() {}

    @SuppressWarnings("restricted")
    private static void load() { System.load(System.getProperty("peak.library")); }

    private static native int add(int first, int second);

    private native int callTwice(int argument);

    private native int incrementValue();

    private static native String copy(String text);

    private static native int sumAndReverse(int[] numbers);

    int twice(int argument) { return 2 * argument; }

    @Benchmark public int call() { return add(value, 1); }

    @Benchmark public int callBack() { return callTwice(value); }

    @Benchmark public int field() { return incrementValue(); }

    @Benchmark public String string() { return copy(text); }

    @Benchmark public int arrayRegion() { return sumAndReverse(numbers); }
}
