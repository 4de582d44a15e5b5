import java.util.function.IntUnaryOperator;

final class Step implements IntUnaryOperator {
    @Override public int applyAsInt(int value) { return value + 3; }
}
