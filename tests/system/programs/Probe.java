import java.nio.file.Files;
import java.nio.file.Path;

/** Does what its first argument says. Prints text in ASCII, so that no encoding comes between it and the test. */
public class Probe {
    static void print(String text) {
        StringBuilder ascii = new StringBuilder();
        text.codePoints().forEach(c -> ascii.append(c < 128 ? Character.toString(c) : "<" + c + ">"));
        System.out.println(ascii);
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            System.setErr(System.out);
            throw new IllegalStateException("no settings in 東京", new java.io.IOException("the disk is full"));
        }
        String[] rest = java.util.Arrays.copyOfRange(args, 1, args.length);
        switch (args[0]) {
            case "echo" -> { for (String word : rest) print(word); }
            case "properties" -> { for (String name : rest) print(System.getProperty(name)); }
            case "variable" -> print(String.valueOf(System.getenv(rest[0])));
            case "read" -> print(Files.readString(Path.of(rest[0])));
            case "accent" -> System.out.print("é");
            case "chatter" -> {
                for (int line = 0; line < 20_000; line++) System.err.println("more than a pipe holds");
                System.exit(7);
            }
            case "wait" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> print("hook ran")));
                print("waiting");
                System.in.read();
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
