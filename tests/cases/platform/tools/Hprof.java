import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;

/** Reads every record of a heap dump, and adds up the numbers of the leaks in it. */
public class Hprof {
    static ByteBuffer in;

    static void skip(long bytes) { in.position(in.position() + (int) bytes); }

    static int sizeOf(int type) { return type == 2 ? 8 : 1 << type % 4; }

    public static void main(String[] args) throws Exception {
        in = ByteBuffer.wrap(Files.readAllBytes(Path.of(args[0]))).position(31);
        Map<Long, String> texts = new HashMap<>();
        long leakClass = 0, sum = 0, longest = 0;
        int numberAt = 0;
        while (in.hasRemaining()) {
            int tag = in.get(), end = in.getInt(in.position() + 4) + in.position() + 8;
            skip(8);
            if (tag == 1) texts.put(in.getLong(), new String(in.array(), in.position(), end - in.position()));
            if (tag == 2 && texts.get(in.getLong(end - 8)).equals("Stuck$Leak")) leakClass = in.getLong(in.position() + 4);
            while (tag == 0x1C && in.position() < end) {
                int part = in.get() & 0xFF;
                long id = in.getLong();
                switch (part) {
                    case 0xFF, 5, 7 -> {}
                    case 1, 2, 3, 8 -> skip(8);
                    case 0x20 -> {
                        skip(58);
                        for (int i = in.getShort(); i > 0; i--) skip(9 + sizeOf(in.get(in.position() + 8)));
                        for (int i = in.getShort(), at = 0; i > 0; i--) {
                            if (texts.get(in.getLong()).equals("number") && id == leakClass) numberAt = at;
                            at += sizeOf(in.get());
                        }
                    }
                    case 0x21 -> {
                        if (in.getLong(in.position() + 4) == leakClass) sum += in.getInt(in.position() + 16 + numberAt);
                        skip(16 + in.getInt(in.position() + 12));
                    }
                    case 0x22 -> skip(16 + 8L * in.getInt(in.position() + 4));
                    case 0x23 -> {
                        int length = in.getInt(in.position() + 4), type = in.get(in.position() + 8);
                        if (type == 11) longest = Math.max(longest, length);
                        skip(9 + (long) length * sizeOf(type));
                    }
                    default -> throw new AssertionError(part);
                }
            }
            in.position(end);
        }
        System.out.println("leaks add up to " + sum + ", longest " + longest);
    }
}
