package peak;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Throwing and catching, through calls that recursion keeps from being inlined away. */
@State(Scope.Thread)
public class Exceptions {
    private int shallow = 1;
    private int deep = 30;

    private static final class Traceless extends RuntimeException {
        private static final long serialVersionUID = 1;

        Traceless() { super("no trace", null, false, false); }
    }

    public Exceptions() {}

    private static int descend(int frames, boolean withTrace) {
        if (frames > 1) return descend(frames - 1, withTrace) + 1;
        throw withTrace ? new IllegalStateException("with a trace") : new Traceless();
    }

    private static RuntimeException caught(int frames, boolean withTrace) {
        try {
            throw new AssertionError(descend(frames, withTrace));
        } catch (RuntimeException e) {
            return e;
        }
    }

    @Benchmark public Object shallow() { return caught(shallow, true); }

    @Benchmark public Object deep() { return caught(deep, true); }

    @Benchmark public Object withoutTrace() { return caught(deep, false); }

    @Benchmark public Object traceRead() { return caught(deep, true).getStackTrace(); }
}
