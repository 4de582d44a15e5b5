package peak;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** More ordinary Java, unlike that of {@link Kernels}. */
@State(Scope.Thread)
public class Others {
    private static final int SIDE = 64;

    enum Op { PUSH, LOAD, STORE, ADD, MULTIPLY, LESS, JUMP_IF }

    record Instruction(Op op, int operand) {}

    record Page(int file, long offset) {}

    static final class Body {
        double x, y, z, vx, vy, vz, mass;
    }

    static final class Trie {
        final Trie[] next = new Trie[26];
        int count;
    }

    private final Random random = new Random(2);
    private final String[] words = Stream.generate(() -> letters(3 + random.nextInt(8))).limit(400).toArray(String[]::new);
    private final String first = letters(90), second = letters(110);
    private final String table = IntStream.range(0, 100)
            .mapToObj(i -> words[i] + ',' + random.nextInt(100_000) + ',' + random.nextInt(100_000) / 100.0).collect(Collectors.joining("\n"));
    private final List<List<Integer>> graph = Stream.generate(() -> random.ints(4, 0, 1000).boxed().toList()).limit(1000).toList();
    private final int[] pixels = random.ints(SIDE * SIDE).toArray();
    private final int[] requests = IntStream.range(0, 1000).map(i -> (int) Math.abs(random.nextGaussian() * 120)).toArray();
    private final Body[] bodies = Stream.generate(this::body).limit(24).toArray(Body[]::new);
    private final LocalDate start = LocalDate.of(2024, 1, 1 + random.nextInt(28));
    /** Adds up the squares of the numbers below 200. */
    private final Instruction[] program = Stream.of("LOAD 0", "LOAD 0", "MULTIPLY 0", "LOAD 1", "ADD 0", "STORE 1", "LOAD 0", "PUSH 1", "ADD 0",
            "STORE 0", "LOAD 0", "PUSH 200", "LESS 0", "JUMP_IF 0").map(line -> line.split(" "))
            .map(parts -> new Instruction(Op.valueOf(parts[0]), Integer.parseInt(parts[1]))).toArray(Instruction[]::new);

    public Others() {}

    private String letters(int count) { return new String(random.ints(count, 'a', 'm').toArray(), 0, count); }

    private Body body() {
        Body body = new Body();
        body.x = random.nextGaussian();
        body.y = random.nextGaussian();
        body.z = random.nextGaussian();
        body.mass = random.nextDouble();
        return body;
    }

    @Benchmark public int editDistance() {
        int[][] cost = new int[first.length() + 1][second.length() + 1];
        for (int i = 0; i <= first.length(); i++) {
            for (int j = 0; j <= second.length(); j++) {
                cost[i][j] = i == 0 || j == 0 ? i + j : Math.min(Math.min(cost[i - 1][j], cost[i][j - 1]) + 1,
                        cost[i - 1][j - 1] + (first.charAt(i - 1) == second.charAt(j - 1) ? 0 : 1));
            }
        }
        return cost[first.length()][second.length()];
    }

    @Benchmark public int graphSearch() {
        BitSet seen = new BitSet();
        int[] distance = new int[graph.size()];
        ArrayDeque<Integer> pending = new ArrayDeque<>(List.of(0));
        for (seen.set(0); !pending.isEmpty(); ) {
            int node = pending.remove();
            for (int neighbour : graph.get(node)) {
                if (seen.get(neighbour)) continue;
                seen.set(neighbour);
                distance[neighbour] = distance[node] + 1;
                pending.add(neighbour);
            }
        }
        return distance[seen.length() - 1] + seen.cardinality();
    }

    @Benchmark public int pageCache() {
        Map<Page, long[]> cache = new LinkedHashMap<>(16, 0.75f, true) {
            @Override protected boolean removeEldestEntry(Map.Entry<Page, long[]> eldest) { return size() > 128; }
        };
        int hits = 0;
        for (int request : requests) {
            Page page = new Page(request % 5, request * 4096L);
            if (cache.get(page) != null) hits++;
            else cache.put(page, new long[4]);
        }
        return hits;
    }

    @Benchmark public long stackMachine() {
        long[] stack = new long[8], variables = new long[2];
        for (int next = 0, top = 0; next < program.length; ) {
            Instruction instruction = program[next++];
            switch (instruction.op()) {
                case PUSH -> stack[top++] = instruction.operand();
                case LOAD -> stack[top++] = variables[instruction.operand()];
                case STORE -> variables[instruction.operand()] = stack[--top];
                case ADD -> stack[--top - 1] += stack[top];
                case MULTIPLY -> stack[--top - 1] *= stack[top];
                case LESS -> stack[--top - 1] = stack[top - 1] < stack[top] ? 1 : 0;
                case JUMP_IF -> next = stack[--top] != 0 ? instruction.operand() : next;
            }
        }
        return variables[1];
    }

    @Benchmark public double gravity() {
        double energy = 0;
        for (Body a : bodies) {
            a.vx = a.vy = a.vz = 0;
            for (Body b : bodies) {
                if (a == b) continue;
                double dx = b.x - a.x, dy = b.y - a.y, dz = b.z - a.z, squared = dx * dx + dy * dy + dz * dz;
                double pull = b.mass / (squared * Math.sqrt(squared));
                a.vx += dx * pull;
                a.vy += dy * pull;
                a.vz += dz * pull;
            }
            energy += a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz);
        }
        return energy;
    }

    @Benchmark public int[] blur() {
        int[] result = new int[pixels.length];
        for (int y = 1; y < SIDE - 1; y++) {
            for (int x = 1; x < SIDE - 1; x++) {
                int red = 0, green = 0, blue = 0;
                for (int dy = -1; dy <= 1; dy++) {
                    for (int dx = -1; dx <= 1; dx++) {
                        int pixel = pixels[(y + dy) * SIDE + x + dx];
                        red += pixel >> 16 & 255;
                        green += pixel >> 8 & 255;
                        blue += pixel & 255;
                    }
                }
                result[y * SIDE + x] = red / 9 << 16 | green / 9 << 8 | blue / 9;
            }
        }
        return result;
    }

    @Benchmark public double readTable() throws IOException {
        double sum = 0;
        try (BufferedReader reader = new BufferedReader(new StringReader(table))) {
            for (String line; (line = reader.readLine()) != null; ) {
                int comma = line.indexOf(','), last = line.lastIndexOf(',');
                if (!line.startsWith("a")) sum += Integer.parseInt(line, comma + 1, last, 10) * Double.parseDouble(line.substring(last + 1));
            }
        }
        return sum;
    }

    @Benchmark public Object calendar() {
        Map<DayOfWeek, List<String>> days = new EnumMap<>(DayOfWeek.class);
        for (int i = 0; i < 40; i++) {
            LocalDate date = start.plusMonths(i).plusDays(3L * i);
            days.computeIfAbsent(date.getDayOfWeek(), day -> new ArrayList<>()).add(date.format(DateTimeFormatter.ISO_WEEK_DATE));
        }
        return days;
    }

    @Benchmark public int prefixTree() {
        Trie root = new Trie();
        int shared = 0;
        for (String word : words) {
            Trie node = root;
            for (char letter : word.toCharArray()) {
                if (node.next[letter - 'a'] == null) node.next[letter - 'a'] = new Trie();
                node = node.next[letter - 'a'];
                shared += node.count++;
            }
        }
        return shared;
    }

    @Benchmark public int futures() {
        CompletableFuture<String> source = new CompletableFuture<>();
        List<CompletableFuture<Integer>> results = Arrays.stream(words, 0, 50)
                .map(word -> source.thenApply(prefix -> Optional.of(word).filter(w -> !w.startsWith(prefix)).map(String::length))
                        .thenCompose(length -> CompletableFuture.completedFuture(length.orElse(0))))
                .toList();
        source.complete("a");
        return results.stream().mapToInt(CompletableFuture::join).sum();
    }
}
