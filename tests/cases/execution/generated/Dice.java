import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** The seeded choices that the writers of programs make. */
abstract class Dice {
    final Random random;
    final StringBuilder out = new StringBuilder();

    Dice(long seed) {
        random = new Random(seed * 0x9E3779B97F4A7C15L >>> 16);
    }

    /** The reducer removes whole lines, so each holds one statement, or opens or closes one block. */
    final void line(String format, Object... arguments) {
        out.append(format.formatted(arguments)).append('\n');
    }

    /** False while the program warms up, and true in one round, in some, or from one on. */
    final String late() {
        int round = Runner.WARM_ROUNDS + random.nextInt(Runner.ROUNDS - Runner.WARM_ROUNDS);
        return "(" + pick("round == %d", "round == %d", "round >= %d", "round >= %d && round %% 3 == 0").formatted(round) + ")";
    }

    final boolean chance(int oneIn) {
        return random.nextInt(oneIn) == 0;
    }

    final String pick(String... choices) {
        return pick(List.of(choices));
    }

    final <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @SafeVarargs
    final String choose(Supplier<String>... choices) {
        return choices[random.nextInt(choices.length)].get();
    }

    final String constant(String type) {
        return "(" + switch (type) {
            case "long" -> pick("0L", "1L", "-1L", "10L", "64L", "0xFFFFFFFFL", "1L << 40", "Long.MIN_VALUE", "Long.MAX_VALUE", random.nextLong() + "L");
            case "float" -> pick("0f", "-0f", "1.5f", "2f", "-3e9f", "0.3f", "Float.NaN", "1e30f");
            case "double" -> pick("0d", "-0d", "2.5", "4d", "-1e19", "Double.NaN", "1 / 0d", "0.1");
            default -> pick("0", "1", "-1", "2", "3", "7", "8", "31", "32", "255", "-128", "65536", "Integer.MIN_VALUE", "Integer.MAX_VALUE", "" + random.nextInt());
        } + ")";
    }
}
