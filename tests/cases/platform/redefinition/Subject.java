import java.util.function.Supplier;

@Deprecated(since = "VERSION")
class Subject implements Greeting {
    private static int calls;
    private final String made;

    Subject() { made = "VERSION"; }

    static String direct() { return "VERSION"; }

    String virtual() { return "VERSION"; }

    private String hidden() { return "VERSION " + made; }

    synchronized String throughLambda() {
        Supplier<String> supplier = () -> hidden() + " " + (++calls > 0) + " " + Subject.class.getName() + " " + Greeting.super.greet();
        return supplier.get();
    }

    static String around(Runnable pause) {
        String before = "VERSION";
        pause.run();
        return before + " then VERSION, calling " + direct();
    }

    static String where() {
        try {
            throw new IllegalStateException("VERSION");
        } catch (IllegalStateException e) {
            return e.getMessage() + " " + e.getStackTrace()[0];
        }
    }

    static int spin(int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) sum += new Subject().virtual().charAt(0) + "VERSION".charAt(1);
        return sum;
    }
}

interface Greeting {
    default String greet() { return "VERSION"; }
}
