import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Uses the parts of the class library that most programs use, so that the build can store their classes and code.
 * It is also what javac compiles for the same purpose. Its argument is its own jar; with none, it does nothing.
 */
public final class Exercise {
    private static final int ROUNDS = 300;
    private static final Pattern WORD = Pattern.compile("(?<head>[a-z]+)[-_]?(\\d{1,3})?|\\s+");

    private static volatile Object sink;

    private Exercise() {}

    enum Size { SMALL, LARGE }

    sealed interface Shape permits Circle, Box {}

    record Circle(double radius) implements Shape {}

    record Box(String label, int width, long height) implements Shape {}

    public static void main(String[] args) throws Throwable {
        if (args.length == 0) {
            System.out.println(Size.SMALL);
            return;
        }
        Path jar = Path.of(args[0]);
        try (ExecutorService pool = Executors.newFixedThreadPool(2)) {
            for (int round = 0; round < ROUNDS; round++) {
                List<String> words = IntStream.range(0, 20).mapToObj(i -> "word-" + i * 7).toList();
                collections(words);
                streams(words);
                text(words, round);
                language(round);
                reflection(round);
                files(jar, words);
                sink = CompletableFuture.supplyAsync(words::size, pool).thenApply(String::valueOf).join();
            }
        }
    }

    private static void collections(List<String> words) {
        List<Supplier<Map<String, Integer>>> kinds = List.of(HashMap::new, LinkedHashMap::new, TreeMap::new,
                ConcurrentHashMap::new, IdentityHashMap::new, WeakHashMap::new);
        for (Supplier<Map<String, Integer>> kind : kinds) {
            Map<String, Integer> map = kind.get();
            for (String word : words) {
                map.put(word, map.getOrDefault(word, 0));
                map.merge(word, 1, Integer::sum);
                map.computeIfAbsent(word.substring(5), String::length);
            }
            map.remove(words.getFirst());
            for (Map.Entry<String, Integer> entry : map.entrySet()) {
                sink = map.containsKey(entry.getKey()) ? entry.getValue() : map.get("");
            }
            sink = new HashSet<>(map.keySet()).containsAll(words) ? map.values().toArray() : Map.copyOf(map);
        }
        for (List<String> list : List.<List<String>>of(new ArrayList<>(), new LinkedList<>(), new CopyOnWriteArrayList<>())) {
            list.addAll(words);
            list.sort(Comparator.comparing(String::length).thenComparing(Comparator.reverseOrder()));
            list.removeIf(word -> word.endsWith("0"));
            sink = new ArrayDeque<>(list.subList(1, 4)).poll() + list.indexOf("word-7") + list.hashCode();
        }
    }

    private static void streams(List<String> words) {
        sink = words.stream().filter(word -> !word.isBlank()).map(String::strip).distinct().sorted()
                .collect(Collectors.groupingBy(String::length, Collectors.joining(", ")));
        sink = words.stream().flatMap(word -> Arrays.stream(word.split("-")))
                .collect(Collectors.toMap(Function.identity(), String::length, Math::max));
        sink = words.stream().mapToInt(String::length).sum() + words.stream().findFirst().flatMap(Optional::of).orElse("");
    }

    private static void text(List<String> words, int round) {
        String line = String.join(" ", words);
        StringBuilder out = new StringBuilder();
        for (Matcher matcher = WORD.matcher(line); matcher.find(); ) {
            out.append(matcher.group("head")).append(matcher.end()).append(';');
        }
        sink = out.reverse().toString().toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT).replace("d", "é").trim();
        sink = line.replaceAll("\\d+", "#").equalsIgnoreCase(line) || line.compareTo("w") < 0;
        sink = String.format(Locale.ROOT, "%s %5d %.2f %x%n", line, round, round / 7.0, round);
        sink = Double.parseDouble(Double.toString(round / 3.0)) + Long.parseLong(Integer.toString(round));
        sink = new BigDecimal(round).divide(BigDecimal.TEN, 2, RoundingMode.HALF_UP).add(BigDecimal.ONE).toString();
        sink = DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(Instant.ofEpochSecond(round).atOffset(ZoneOffset.UTC));
    }

    private static void language(int round) {
        Shape shape = round % 2 == 0 ? new Circle(round) : new Box("box", round, 2);
        Map<Size, String> names = new EnumMap<>(Size.class);
        names.put(Size.valueOf("LARGE"), switch (shape) {
            case Circle(double radius) when radius > 9 -> "big " + shape;
            case Circle _ -> "small";
            case Box box -> box + " " + box.hashCode() + box.equals(shape);
        });
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        try {
            throw new IllegalStateException(names.toString());
        } catch (IllegalStateException e) {
            e.printStackTrace(new PrintWriter(new StringWriter()));
            sink = new AtomicReference<Object>().compareAndSet(null, e);
        } finally {
            lock.unlock();
        }
    }

    private static void reflection(int round) throws Throwable {
        for (Method method : Box.class.getMethods()) {
            if (method.getParameterCount() == 0 && method.getReturnType() != void.class) {
                sink = method.invoke(new Box("box", round, 1)) + method.toGenericString() + method.getAnnotations().length;
            }
        }
        sink = Circle.class.getDeclaredConstructor(double.class).newInstance(1.0);
        MethodHandle handle = MethodHandles.lookup()
                .findVirtual(String.class, "concat", MethodType.methodType(String.class, String.class));
        for (int i = 0; i < round % 40; i++) {
            handle = MethodHandles.insertArguments(MethodHandles.dropArguments(handle, 0, int.class), 0, i);
        }
        sink = handle.invoke("a", "b");
        sink = Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (_, method, _) -> method.getName()).toString();
    }

    private static void files(Path jar, List<String> words) throws IOException, ClassNotFoundException {
        try (JarFile file = new JarFile(jar.toFile());
             URLClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, null)) {
            for (JarEntry entry : file.stream().toList()) {
                sink = file.getInputStream(entry).readAllBytes();
            }
            sink = file.getManifest().getMainAttributes().size() + loader.loadClass("Exercise$Box").getName();
        }
        sink = Files.isRegularFile(jar.toAbsolutePath().normalize()) ? Files.readAllBytes(jar) : jar.getParent();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (PrintWriter writer = new PrintWriter(bytes, false, StandardCharsets.UTF_8)) {
            words.forEach(writer::println);
        }
        try (var reader = new BufferedReader(new InputStreamReader(new ByteArrayInputStream(bytes.toByteArray()), StandardCharsets.UTF_8))) {
            sink = reader.readLine();
            new Properties().load(reader);
        }
    }
}
