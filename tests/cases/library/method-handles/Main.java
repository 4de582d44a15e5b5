import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.util.*;
import java.util.function.*;

public class Main {
    interface Greeter { default String greet() { return "default"; } private String secret() { return "secret"; } String name(); }
    abstract static class Base implements Greeter { public String toString() { return "base"; } final String fixed() { return "fixed"; } }
    static class Derived extends Base {
        static long total = 5;
        byte small;
        public String name() { return "derived"; }
        public String toString() { return "overridden"; }
        static MethodHandles.Lookup lookup() { return MethodHandles.lookup(); }
    }
    static class Lazy { static { System.out.println("initialized"); } static int one() { return 1; } }
    static class Template implements Supplier<String> { public String get() { return new Throwable().getStackTrace()[0].getMethodName(); } }

    interface Action { Object run() throws Throwable; }
    static void show(String name, Action action) {
        try {
            System.out.println(name + ": " + action.run());
        } catch (Throwable e) {
            System.out.println(name + ": " + e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType text = methodType(String.class);
        Derived derived = new Derived();
        for (Class<?> through : List.of(Greeter.class, Base.class, Derived.class))
            for (String name : List.of("greet", "name", "toString", "fixed", "secret"))
                show(through.getSimpleName() + "." + name, () -> lookup.findVirtual(through, name, text).invoke(derived));
        show("revealed", () -> lookup.revealDirect(lookup.findVirtual(Base.class, "fixed", text)));
        show("special", () -> Derived.lookup().findSpecial(Base.class, "toString", text, Derived.class).invoke(derived));
        show("constructor", () -> lookup.findConstructor(Derived.class, methodType(void.class)).invoke());
        show("static as virtual", () -> lookup.findVirtual(Lazy.class, "one", methodType(int.class)));
        show("virtual as static", () -> lookup.findStatic(Derived.class, "name", text));
        show("private elsewhere", () -> lookup.findVirtual(String.class, "isLatin1", methodType(boolean.class)));
        show("array clone", () -> ((int[]) lookup.findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[3])).length);
        show("null receiver", () -> lookup.findVirtual(Greeter.class, "name", text).invoke((Greeter) null));
        MethodHandle one = lookup.findStatic(Lazy.class, "one", methodType(int.class));
        System.out.println("found");
        show("initializes", () -> (int) one.invokeExact());
        show("inexact", () -> (long) one.invokeExact());
        show("invoker", () -> lookup.findVirtual(MethodHandle.class, "invokeExact", methodType(int.class)).invoke(one));
        show("unreflected", () -> lookup.unreflect(Greeter.class.getMethod("greet")).invoke(derived));

        lookup.findSetter(Derived.class, "small", byte.class).invoke(derived, (byte) -2);
        show("field", () -> lookup.unreflectGetter(Derived.class.getDeclaredField("small")).invoke(derived));
        show("static field", () -> lookup.findStaticVarHandle(Derived.class, "total", long.class).getAndAdd(2L) + " " + Derived.total);
        show("field of another type", () -> lookup.findGetter(Derived.class, "small", int.class));
        show("view", () -> MethodHandles.byteArrayViewVarHandle(long[].class, java.nio.ByteOrder.BIG_ENDIAN).get(new byte[] {0, 0, 0, 0, 0, 0, 0, 1, 2}, 1));

        for (CallSite site : List.of(new MutableCallSite(one), new VolatileCallSite(one))) {
            MethodHandle invoker = site.dynamicInvoker();
            int sum = 0;
            for (int i = 0; i < 3000; i++) {
                if (i == 2000) site.setTarget(MethodHandles.constant(int.class, 10));
                sum += (int) invoker.invokeExact();
            }
            System.out.println("retargeted: " + sum);
        }

        byte[] bytes = Main.class.getResourceAsStream("Main$Template.class").readAllBytes();
        var hidden = lookup.defineHiddenClassWithClassData(bytes, "data", true, MethodHandles.Lookup.ClassOption.NESTMATE);
        Class<?> made = hidden.lookupClass();
        show("hidden", () -> List.of(made.isHidden(), made.getName().startsWith("Main$Template/0x"), made.getNestHost(), MethodHandles.classData(hidden, "_", String.class)));
        show("hidden frame", () -> ((Supplier<?>) hidden.findConstructor(made, methodType(void.class)).invoke()).get());
        show("hidden by name", () -> Class.forName(made.getName()));
        show("defined", () -> lookup.defineClass(bytes));
        show("defined twice", () -> lookup.defineClass(bytes));
    }
}
