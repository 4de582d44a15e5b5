import static java.lang.StackWalker.Option.*;

import java.lang.invoke.*;
import java.util.*;
import java.util.function.Supplier;

public class Main {
    static <T> T deep(int depth, Supplier<T> bottom) { return depth == 0 ? bottom.get() : deep(depth - 1, bottom); }

    static class Callee {
        static Class<?> caller() { return StackWalker.getInstance(RETAIN_CLASS_REFERENCE).getCallerClass(); }
        static long count(StackWalker walker) { return walker.walk(frames -> frames.count()); }
    }

    public static void main(String[] args) throws Throwable {
        StackWalker plain = StackWalker.getInstance(), full = StackWalker.getInstance(RETAIN_CLASS_REFERENCE);
        for (int depth : new int[] {0, 4, 5, 6, 7, 40, 700}) System.out.println(depth + ": " + deep(depth, () -> Callee.count(plain)));
        deep(1, () -> full.walk(frames -> frames.toList())).forEach(frame -> System.out.println(
                frame + " " + frame.getMethodType() + " " + frame.getByteCodeIndex() + " " + frame.getDeclaringClass()));
        System.out.println(deep(40, () -> StackWalker.getInstance(DROP_METHOD_INFO).walk(frames -> frames.map(f -> f.getClassName()).distinct().toList())).toString());
        System.out.println("hidden frames: " + (deep(0, () -> Callee.count(StackWalker.getInstance(SHOW_HIDDEN_FRAMES))) > deep(0, () -> Callee.count(plain))));

        var count = Callee.class.getDeclaredMethod("count", StackWalker.class);
        System.out.println("reflection: " + count.invoke(null, plain) + " " + count.invoke(null, StackWalker.getInstance(SHOW_REFLECT_FRAMES)));
        System.out.println("direct: " + Callee.caller());
        System.out.println("reflected: " + Callee.class.getDeclaredMethod("caller").invoke(null));
        System.out.println("handle: " + MethodHandles.lookup().findStatic(Callee.class, "caller", MethodType.methodType(Class.class)).invoke());
        System.out.println("sensitive: " + MethodHandles.class.getMethod("lookup").invoke(null));
        System.out.println("collected between batches: " + deep(100, () -> plain.walk(frames -> frames.filter(f -> {
            if (f.getMethodName().startsWith("lambda")) System.gc();
            return f.getFileName() != null;
        }).count())));
    }
}
