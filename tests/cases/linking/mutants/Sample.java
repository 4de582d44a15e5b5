import java.util.List;
import java.util.function.Supplier;

@Deprecated
record Sample<T>(int number, List<T> items) implements Supplier<String> {
    static final double RATE = 1.5;

    @Override
    public String get() {
        long sum = 0;
        try {
            for (T item : items) sum += item instanceof String text ? text.length() : new int[number][2].length;
        } catch (IllegalStateException e) {
            synchronized (this) { sum = (long) (sum * RATE); }
        }
        Supplier<Object> inner = () -> new Object() {};
        return switch (number) { case 1, 2, 3 -> "few " + sum; case 1000 -> inner.toString(); default -> null; };
    }
}
