import java.lang.reflect.Executable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;

public class Main extends ClassLoader {
    /** Defines, verifies and reflects on the class. */
    static String outcome(byte[] bytes) {
        Class<?> type;
        try {
            type = new Main().defineClass(null, bytes, 0, bytes.length);
            type.getDeclaredMethods();
        } catch (LinkageError | SecurityException e) {
            return e.getMessage() == null ? "no message" : e.getClass().getSimpleName();
        }
        for (Runnable question : List.<Runnable>of(type::getAnnotations, type::getRecordComponents, type::toGenericString,
                type::getDeclaredClasses, type::getEnclosingMethod, type::getNestMembers, type::getSimpleName, type::getFields,
                () -> Arrays.stream(type.getDeclaredConstructors()).forEach(Executable::getParameters))) {
            try {
                question.run();
            } catch (RuntimeException | Error refusal) {
                // These attributes are checked only when they are read.
            }
        }
        return "accepted";
    }

    public static void main(String[] args) throws Exception {
        byte[] sound = Files.readAllBytes(Path.of("Sample.class"));
        System.out.println("sound: " + outcome(sound));
        Set<String> cut = new TreeSet<>(), changed = new TreeSet<>();
        Random random = new Random(1);
        for (int at = 0; at < sound.length; at++) {
            cut.add(outcome(Arrays.copyOf(sound, at)));
            for (int change : new int[] {1, -1, random.nextInt(1, 256)}) {
                byte[] bytes = sound.clone();
                bytes[at] += (byte) change;
                String outcome = outcome(bytes);
                changed.add(outcome);
                if (args.length > 0) System.out.println(at + " " + change + " " + outcome);
            }
        }
        System.out.println("cut short: " + cut);
        System.out.println("changed: " + changed);
    }
}
