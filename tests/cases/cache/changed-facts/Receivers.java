import java.util.function.IntUnaryOperator;

/** One run's profile has one of three classes: an ordinary one, a lambda's, or one of the class library's. */
public class Receivers {
    static int apply(IntUnaryOperator operator, int value) { return value % 1000 == 999 ? -value : value % 7 == 0 ? operator.applyAsInt(value) * 31 : operator.applyAsInt(value + 1); }

    public static void main(String[] arguments) {
        IntUnaryOperator[] operators = {new Step(), value -> value ^ 5, IntUnaryOperator.identity()};
        long sum = 0;
        for (int i = 0; i < 100_000; i++) sum += apply(operators[Integer.parseInt(arguments[0])], i);
        System.out.println(sum);
    }
}
