package peak;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Ordinary Java, each kernel doing some microseconds of work on seeded data. */
@State(Scope.Thread)
public class Kernels {
    private static final int SIZE = 1000;
    private static final int SIDE = 48;
    private static final Pattern ADDRESS = Pattern.compile("(\\w+)@(\\w+)\\.(?:com|org)");

    public record Order(int id, String customer, double total, List<String> items) {}

    sealed interface Term permits Literal, Sum, Product {}

    record Literal(int value) implements Term {}

    record Sum(Term left, Term right) implements Term {}

    record Product(Term left, Term right) implements Term {}

    record Vector(double x, double y) {
        Vector plus(Vector other) { return new Vector(x + other.x, y + other.y); }

        Vector times(double factor) { return new Vector(x * factor, y * factor); }
    }

    private final Random random = new Random(1);
    private final int[] numbers = random.ints(SIZE, 0, 1 << 20).toArray();
    private final double[] reals = random.doubles(SIDE * SIDE).toArray();
    private final List<String> words = Arrays.stream(numbers).mapToObj(n -> Integer.toString(n % 5000, 26)).toList();
    private final String text = words.stream().map(w -> w.hashCode() % 7 == 0 ? w + "@" + w + ".org" : w).collect(Collectors.joining(" "));
    private final byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    private final List<Order> orders = IntStream.range(0, 50)
            .mapToObj(i -> new Order(i, words.get(i % 9), reals[i] * 100, words.subList(i, i + 4))).toList();
    private final ObjectMapper mapper = new ObjectMapper();
    private final String json = mapper.valueToTree(orders).toString();
    private final Term term = grow(9);
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(8 * SIZE);
    private final ReentrantLock lock = new ReentrantLock();
    private final AtomicLong atomic = new AtomicLong();
    private long guarded;

    public Kernels() {}

    private Term grow(int depth) {
        if (depth == 0) return new Literal(random.nextInt(9));
        return random.nextBoolean() ? new Sum(grow(depth - 1), grow(depth - 1)) : new Product(grow(depth - 1), grow(depth - 1));
    }

    private static int evaluate(Term term) {
        return switch (term) {
            case Literal(int value) -> value;
            case Sum(Term left, Term right) -> evaluate(left) + evaluate(right);
            case Product(Term left, Term right) -> evaluate(left) * evaluate(right);
        };
    }

    private static Term tree(int depth) { return depth == 0 ? new Literal(0) : new Sum(tree(depth - 1), tree(depth - 1)); }

    private static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

    private Map<String, Integer> count(Map<String, Integer> counts) {
        for (String word : words) counts.merge(word, 1, Integer::sum);
        return counts;
    }

    @Benchmark public Object hashMap() { return count(new HashMap<>()); }

    @Benchmark public Object treeMap() {
        TreeMap<Integer, Integer> map = new TreeMap<>();
        for (int number : numbers) map.put(number, map.size());
        return map.ceilingKey(numbers[0] + 1);
    }

    @Benchmark public Object concurrentMap() {
        ConcurrentHashMap<String, Integer> map = new ConcurrentHashMap<>();
        for (String word : words) map.computeIfAbsent(word, String::length);
        return map;
    }

    @Benchmark public long listIteration() {
        List<Integer> list = new ArrayList<>();
        for (int number : numbers) list.add(number);
        long sum = 0;
        for (int number : list) sum += number;
        return sum;
    }

    @Benchmark public long queues() {
        PriorityQueue<Integer> heap = new PriorityQueue<>();
        ArrayDeque<Integer> line = new ArrayDeque<>();
        for (int number : numbers) heap.add(number);
        while (!heap.isEmpty()) line.addLast(heap.poll());
        return line.getFirst() + line.getLast();
    }

    @Benchmark public Object sortObjects() {
        List<String> copy = new ArrayList<>(words);
        copy.sort(Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()));
        return copy;
    }

    @Benchmark public int[] sortInts() {
        int[] copy = numbers.clone();
        Arrays.sort(copy);
        return copy;
    }

    @Benchmark public long intStream() { return Arrays.stream(numbers).filter(n -> n % 3 != 0).mapToLong(n -> (long) n * n).sum(); }

    @Benchmark public Object groupingStream() {
        return orders.stream().collect(Collectors.groupingBy(Order::customer, Collectors.summingDouble(Order::total)));
    }

    @Benchmark public String stringBuilder() {
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < SIZE; i++) out.append(words.get(i)).append('=').append(numbers[i]).append(", ");
        return out.toString();
    }

    @Benchmark public int concatenation() {
        int length = 0;
        for (Order order : orders) length += ("order " + order.id() + " of " + order.customer()).hashCode();
        return length;
    }

    @Benchmark public Object splitAndSearch() { return text.split(" ").length + text.indexOf("zzz") + text.toUpperCase().lastIndexOf('@'); }

    @Benchmark public String charsets() { return new String((text + 'é').getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8); }

    @Benchmark public String formatting() { return String.format("%-8s %6d %.3f", words.get(3), numbers[3], reals[3]); }

    @Benchmark public long regex() { return ADDRESS.matcher(text).results().count(); }

    @Benchmark public String jsonWrite() throws IOException { return mapper.writeValueAsString(orders); }

    @Benchmark public Object jsonRead() throws IOException { return mapper.readValue(json, Order[].class); }

    @Benchmark public double[] matrixProduct() {
        double[] product = new double[SIDE * SIDE];
        for (int i = 0; i < SIDE; i++) {
            for (int k = 0; k < SIDE; k++) {
                for (int j = 0; j < SIDE; j++) product[i * SIDE + j] += reals[i * SIDE + k] * reals[k * SIDE + j];
            }
        }
        return product;
    }

    @Benchmark public int sieve() {
        boolean[] composite = new boolean[20 * SIZE];
        int primes = 0;
        for (int n = 2; n < composite.length; n++) {
            if (composite[n]) continue;
            primes++;
            for (int multiple = 2 * n; multiple < composite.length; multiple += n) composite[multiple] = true;
        }
        return primes;
    }

    @Benchmark public int arraySum() {
        int sum = 0;
        for (int number : numbers) sum += number ^ number >>> 3;
        return sum;
    }

    @Benchmark public double mathFunctions() {
        double sum = 0;
        for (int i = 0; i < 200; i++) sum += Math.sin(reals[i]) * Math.exp(reals[i]) + Math.log(1 + Math.sqrt(reals[i]));
        return sum;
    }

    @Benchmark public int recursion() { return fibonacci(18 + (numbers[0] & 1)); }

    @Benchmark public Object bigNumbers() {
        BigInteger product = BigInteger.ONE;
        for (int i = 0; i < 100; i++) product = product.multiply(BigInteger.valueOf(numbers[i] + 1));
        return new BigDecimal(product.pow(2)).divide(BigDecimal.valueOf(7), 10, RoundingMode.HALF_EVEN);
    }

    @Benchmark public Object allocation() { return tree(10); }

    @Benchmark public double temporaries() {
        Vector position = new Vector(0, 0);
        for (int i = 0; i < SIZE; i++) position = position.plus(new Vector(reals[i], reals[i + 1]).times(0.5));
        return position.x() + position.y();
    }

    @Benchmark public int patternSwitch() { return evaluate(term); }

    @Benchmark public long buffers() {
        buffer.clear();
        for (int number : numbers) buffer.putLong(number);
        long sum = 0;
        for (buffer.flip(); buffer.hasRemaining(); ) sum += buffer.getInt();
        return sum;
    }

    @Benchmark public byte[] sha256() throws NoSuchAlgorithmException { return MessageDigest.getInstance("SHA-256").digest(bytes); }

    @Benchmark public long crc32() {
        CRC32 checksum = new CRC32();
        checksum.update(bytes);
        return checksum.getValue();
    }

    @Benchmark public long locks() {
        for (int number : numbers) {
            synchronized (this) { guarded += number; }
            lock.lock();
            try { guarded ^= atomic.incrementAndGet(); } finally { lock.unlock(); }
        }
        return guarded;
    }
}
