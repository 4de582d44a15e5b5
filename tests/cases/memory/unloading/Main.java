import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

public class Main {
    public interface Service { int serve(int value); }
    public abstract static class Base { public abstract int weight(); }
    static final class Light extends Base implements Service {
        @Override public int weight() { return 1; }
        @Override public int serve(int value) { return value - 1; }
    }

    public static volatile boolean entered, released;
    public static volatile String result;
    static byte[] bytes;
    static volatile Object held;

    static final class Own extends ClassLoader {
        final Class<?> plugin = defineClass("Plugin", bytes, 0, bytes.length);
    }

    static Object instance(Class<?> c) throws Exception { return c.getConstructor().newInstance(); }

    /** While a plugin is the only implementation, compiled code inlines it. */
    static int use(Object plugin) {
        int sum = 0;
        for (int i = 0; i < 50_000; i++) sum = ((Service) plugin).serve(sum) + ((Base) plugin).weight();
        return sum;
    }

    static boolean goes(WeakReference<?> reference, int attempts) throws InterruptedException {
        for (int i = 0; i < attempts && !reference.refersTo(null); i++) {
            System.gc();
            if (i > 0) Thread.sleep(10);
        }
        return reference.refersTo(null);
    }

    interface Step<T> { Object apply(T value) throws Throwable; }

    static WeakReference<?> hold(Step<Class<?>> holder) throws Throwable {
        Own loader = new Own();
        use(instance(loader.plugin));
        held = holder.apply(loader.plugin);
        return new WeakReference<>(loader);
    }

    static Object afterwards(Step<Object> step) throws Throwable { return String.valueOf(step.apply(held)); }

    static void check(String name, Step<Class<?>> holder, Step<Object> step) {
        Check.once(name, () -> {
            WeakReference<?> loader = hold(holder);
            String outcome = "kept " + !goes(loader, 2) + ", gives " + afterwards(step);
            held = null;
            return outcome + ", then unloaded " + goes(loader, 200);
        });
    }

    static Step<Class<?>> idling(Thread.Builder builder) {
        return c -> {
            entered = released = false;
            held = c.getMethod("idle");
            Thread thread = builder.start(Main::callHeld);
            while (!entered || thread.getState() != Thread.State.WAITING) Thread.sleep(1);
            return thread;
        };
    }

    static void callHeld() {
        try {
            ((java.lang.reflect.Method) held).invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Object release(Object thread) throws InterruptedException {
        released = true;
        LockSupport.unpark((Thread) thread);
        ((Thread) thread).join();
        return result;
    }

    static WeakReference<?> hidden(MethodHandles.Lookup.ClassOption... options) throws Exception {
        Class<?> c = MethodHandles.lookup().defineHiddenClass(bytes, true, options).lookupClass();
        use(held = instance(c));
        return new WeakReference<>(c);
    }

    public static void main(String[] args) throws Exception {
        bytes = Files.readAllBytes(Path.of("plugins/Plugin.class"));
        check("instance", Main::instance, Main::use);
        check("stack trace", c -> c.getMethod("failure").invoke(null), t -> ((Throwable) t).getStackTrace()[0].getMethodName());
        check("virtual thread", idling(Thread.ofVirtual()), Main::release);
        Check.once("hidden class", () -> {
            WeakReference<?> c = hidden();
            boolean kept = !goes(c, 2);
            held = null;
            return "kept " + kept + ", then unloaded " + goes(c, 200);
        });
        if (args.length > 0) return;

        check("loader", Class::getClassLoader, loader -> use(instance(Class.forName("Plugin", true, (ClassLoader) loader))));
        check("array class", c -> c.arrayType().arrayType(), c -> ((Class<?>) c).getName());
        check("lambda", c -> c.getMethod("lambda").invoke(null), lambda -> ((IntSupplier) lambda).getAsInt());
        check("walked frame", c -> c.getMethod("frame").invoke(null), frame -> ((StackWalker.StackFrame) frame).getMethodName());
        check("method handle", c -> MethodHandles.publicLookup().findStatic(c, "failure", MethodType.methodType(Throwable.class)),
                handle -> (Throwable) ((MethodHandle) handle).invokeExact());
        check("proxy", c -> Proxy.newProxyInstance(c.getClassLoader(), new Class<?>[] {Service.class}, (p, m, a) -> 3),
                proxy -> ((Service) proxy).serve(0));
        check("platform thread", idling(Thread.ofPlatform()), Main::release);
        Check.once("hidden class tied to its loader", () -> {
            WeakReference<?> c = hidden(MethodHandles.Lookup.ClassOption.STRONG);
            held = null;
            return "kept " + !goes(c, 2);
        });
        Check.once("a later implementation", () -> use(new Light()));
        Check.once("counted", () -> ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() >= 11);
    }
}
