import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.TreeMap;

public class Work {
    public static void main(String[] args) {
        var counts = new TreeMap<String, Integer>();
        long state = 1;
        for (int i = 0; i < 30_000; i++) {
            state = state * 48271 % Integer.MAX_VALUE;
            counts.merge("k" + state % 4, 1, Integer::sum);
        }
        System.out.print(counts + " " + state + ", ");
    }

    /** Waits for a line of input before it works. */
    static class Paused {
        public static void main(String[] args) throws Exception {
            System.out.println("started");
            System.in.read();
            Work.main(args);
        }
    }

    /** Changes every STRIDE-th byte from START on, in each file: START STRIDE FILE... */
    static class Noise {
        public static void main(String[] args) throws Exception {
            var random = new Random(1);
            int start = Integer.parseInt(args[0]), stride = Integer.parseInt(args[1]);
            for (int n = 2; n < args.length; n++) {
                byte[] bytes = Files.readAllBytes(Path.of(args[n]));
                for (int i = start; i < bytes.length; i += stride) bytes[i] ^= (byte) random.nextInt(1, 256);
                Files.write(Path.of(args[n]), bytes);
            }
        }
    }
}
