import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.DoubleUnaryOperator;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Main {
    static final Random RANDOM = new Random(1);

    interface Round { Object run(byte[] data) throws Exception; }

    static class Sheep {
        long wool = RANDOM.nextLong();

        Sheep copy() {
            try {
                return (Sheep) clone();
            } catch (CloneNotSupportedException e) {
                return this;
            }
        }
    }

    static class Dolly extends Sheep implements Cloneable {
        final byte[] genes;

        Dolly(byte[] genes) { this.genes = genes; }
    }

    static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** On every length up to some hundreds, and on a few longer ones. */
    static void repeat(String name, Round round) throws Exception {
        long sum = 0;
        for (int length = 1; length < 20_000; length += length < 400 ? 1 : length / 9) {
            try {
                sum = sum * 31 + Arrays.deepHashCode(new Object[] {round.run(bytes(length))});
            } catch (RuntimeException e) {
                sum = sum * 31 + e.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + sum);
    }

    static Object[] all(Object... results) { return results; }

    /** Now and then just outside the range. */
    static int within(int length) { return RANDOM.nextInt(20) == 0 ? RANDOM.nextInt(2) * (length + 2) - 1 : RANDOM.nextInt(length + 1); }

    /** Of few letters, so that parts of it recur, and perhaps with an odd one. */
    static String text(int length, char odd) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = "ab\0c".charAt(RANDOM.nextInt(4));
        if (length > 0 && odd != 0) chars[RANDOM.nextInt(length)] = odd;
        return new String(chars);
    }

    static String text(int length) { return text(length, "\0\0é\u0161\u6261".charAt(RANDOM.nextInt(5))); }

    static void arrays() throws Exception {
        for (Class<?> type : List.of(byte.class, char.class, int.class, double.class, Number.class)) {
            repeat("copy " + type, data -> {
                Object from = Array.newInstance(type, data.length), to = RANDOM.nextBoolean() ? from : Array.newInstance(type, data.length);
                for (int i = 0; i < data.length; i++) Array.set(from, i, type == char.class ? (Object) (char) data[i] : (Object) data[i]);
                int count = within(data.length), start = within(Math.max(data.length - count, 0)), target = within(Math.max(data.length - count, 0));
                switch (from) {
                    case byte[] known when count % 2 == 0 -> System.arraycopy(known, start, (byte[]) to, target, count);
                    case char[] known when count % 2 == 0 -> System.arraycopy(known, start, (char[]) to, target, count);
                    case int[] known when count % 2 == 0 -> System.arraycopy(known, start, (int[]) to, target, count);
                    case double[] known when count % 2 == 0 -> System.arraycopy(known, start, (double[]) to, target, count);
                    default -> System.arraycopy(from, start, RANDOM.nextInt(30) == 0 ? new float[data.length] : to, target, count);
                }
                return all(to, Array.getLength(count == 7 ? type : to));
            });
        }
        repeat("copy of a known length", data -> {
            char[] chars = text(9).toCharArray();
            long[] longs = RANDOM.longs(6).toArray();
            Object target = data.length % 50 == 0 ? chars : data;
            System.arraycopy(chars, within(2), chars, within(2), 7);
            System.arraycopy(longs, within(2), longs, within(2), 4);
            System.arraycopy(data, within(9), target, within(9), 0);
            System.arraycopy(data, within(9), target, within(9), 3);
            System.arraycopy(data, within(9), target, within(9), 31);
            return all(data, chars, longs);
        });
        repeat("checked copy", data -> {
            Object[] from = new Object[data.length];
            Arrays.setAll(from, i -> data[i] == 0 ? 1 : data[i] < 0 ? null : "x");
            String[] to = new String[data.length];
            try {
                System.arraycopy(from, 0, to, 0, data.length);
            } catch (ArrayStoreException e) {
                return all(to, "partly");
            }
            return to;
        });
        repeat("clone", data -> {
            Sheep original = data.length % 7 == 0 ? new Sheep() : new Dolly(data), copy = original.copy();
            return all(copy != original, copy.getClass().getName(), copy.wool, copy instanceof Dolly dolly ? dolly.genes : null);
        });
        repeat("fill", data -> {
            int size = data.length, start = within(size / 2), end = within(size);
            Object[] objects = size % 9 == 0 ? new String[size] : new Number[size];
            char[] chars = new char[size];
            float[] floats = new float[size];
            long[] longs = new long[size];
            double[] doubles = new double[size];
            Arrays.fill(doubles, -0d);
            Arrays.fill(data, start, end, (byte) -size);
            Arrays.fill(chars, start, end, (char) -size);
            Arrays.fill(floats, start, end, -size);
            Arrays.fill(longs, start, end, -size);
            Arrays.fill(objects, start, end, size);
            return all(data, chars, floats, longs, doubles, objects);
        });
        repeat("mismatch and hash", data -> {
            byte[] other = data.clone();
            other[RANDOM.nextInt(data.length)] += (byte) RANDOM.nextInt(2);
            short[] shorts = new short[data.length / 2];
            long[] longs = new long[data.length / 8], others = longs.clone();
            ByteBuffer.wrap(data).asShortBuffer().get(shorts);
            ByteBuffer.wrap(data).asLongBuffer().get(longs);
            ByteBuffer.wrap(other).asLongBuffer().get(others);
            return all(Arrays.mismatch(data, other), Arrays.compare(longs, others), shorts, text(data.length), text(data.length).toCharArray(),
                ByteBuffer.allocateDirect(data.length).put(data).flip().mismatch(ByteBuffer.wrap(other)));
        });
        repeat("sort", data -> {
            int size = data.length, start = RANDOM.nextInt(size / 4 + 1), spread = RANDOM.nextInt(32);
            int[] ints = RANDOM.ints(size).map(n -> n % 50 == 0 ? Integer.MAX_VALUE : n >> spread).toArray();
            long[] longs = RANDOM.longs(size).map(n -> n >> 2 * spread).toArray();
            double[] odd = {Double.NaN, -0d, 0, 1 / 0d, -1 / 0d};
            double[] doubles = Arrays.stream(ints).mapToDouble(n -> n % 7 == 3 ? odd[RANDOM.nextInt(5)] : n).toArray();
            float[] floats = new float[size];
            for (int i = 0; i < size; i++) floats[i] = (float) doubles[i];
            Arrays.sort(ints, start, size - start);
            Arrays.sort(longs, start, size - start);
            Arrays.sort(floats);
            Arrays.sort(doubles);
            return all(ints, longs, floats, doubles);
        });
    }

    static void strings() throws Exception {
        repeat("compare", data -> {
            String common = text(data.length % 2 == 0 ? data.length : data.length % 5);
            String a = common + text(RANDOM.nextInt(3)), b = common + text(RANDOM.nextInt(3)), c = text(data.length);
            return all(a.compareTo(b), b.compareTo(a), a.compareTo(c), a.equals(b), a.equals(c), text(data[0] & 3).compareTo(text(2)));
        });
        repeat("search", data -> {
            String text = text(data.length), part = text.substring(RANDOM.nextInt(data.length));
            int from = within(data.length);
            return all(text.indexOf('é'), text.indexOf('\u0161', from), text.indexOf('\u6100'), text.indexOf(0, from), text.indexOf(-1), text.indexOf(part),
                text.indexOf(text(1 + data.length % 6), from), text.indexOf(part + 'a'), text.indexOf(text(2), 0, data.length / 2));
        });
        for (Charset charset : List.of(StandardCharsets.US_ASCII, StandardCharsets.ISO_8859_1, StandardCharsets.UTF_8)) {
            repeat(charset.name(), data -> {
                String text = text(data.length);
                charset.newEncoder().encode(CharBuffer.wrap(text.toCharArray()), ByteBuffer.wrap(data).position(data.length / 9), true);
                char[] chars = new char[data.length + 3];
                text.getChars(data.length / 7, data.length - 1, chars, RANDOM.nextInt(4));
                return all(data, chars, text.getBytes(charset), new String(text.getBytes(charset), charset), charset.decode(ByteBuffer.wrap(data)).toString(),
                    new String(chars, within(3), data.length), new StringBuilder("€").append(text).substring(1));
            });
        }
        repeat("Base64", data -> {
            boolean isForUrls = RANDOM.nextBoolean(), isMime = !isForUrls && RANDOM.nextBoolean();
            byte[] encoded = (isMime ? Base64.getMimeEncoder() : isForUrls ? Base64.getUrlEncoder() : Base64.getEncoder()).encode(data);
            if (RANDOM.nextInt(4) == 0) encoded[RANDOM.nextInt(encoded.length)] = data[0];
            return all(encoded, (isMime ? Base64.getMimeDecoder() : isForUrls ? Base64.getUrlDecoder() : Base64.getDecoder()).decode(encoded));
        });
    }

    static long checksum(Checksum checksum, byte[] data) {
        if (data.length % 5 == 0) Arrays.fill(data, (byte) -1);
        checksum.update(data, data.length / 5, data.length - data.length / 5);
        checksum.update(ByteBuffer.allocateDirect(data.length).put(data).position(data.length / 7));
        return checksum.getValue();
    }

    /** In two parts, and sometimes in place. */
    static byte[] pass(Cipher cipher, byte[] data, int size) throws Exception {
        byte[] in = Arrays.copyOf(data, size + 32), out = RANDOM.nextBoolean() ? in : new byte[size + 32];
        int part = RANDOM.nextInt(size + 1), done = cipher.update(in, 0, part, out, 0);
        return Arrays.copyOf(out, done + cipher.doFinal(in, part, size - part, out, done));
    }

    static void cryptography() throws Exception {
        for (String name : List.of("MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA3-256")) {
            repeat(name, MessageDigest.getInstance(name)::digest);
        }
        repeat("checksums", data -> all(checksum(new CRC32(), data), checksum(new CRC32C(), data), checksum(new Adler32(), data)));
        for (String name : List.of("AES/ECB/NoPadding", "AES/CBC/NoPadding", "AES/CTR/NoPadding", "AES/GCM/NoPadding", "DES/CBC/NoPadding", "ChaCha20-Poly1305")) {
            Cipher cipher = Cipher.getInstance(name);
            repeat(name, data -> {
                String kind = name.split("[/-]")[0];
                var key = new SecretKeySpec(bytes(kind.equals("AES") ? 16 + data.length % 3 * 8 : kind.equals("DES") ? 8 : 32), kind);
                byte[] start = bytes(kind.equals("AES") ? 16 : kind.equals("DES") ? 8 : 12);
                if (data.length % 4 == 0) Arrays.fill(start, RANDOM.nextInt(start.length - 1), start.length - 1, (byte) -1);
                var parameters = name.contains("ECB") ? null : name.contains("GCM") ? new GCMParameterSpec(128, start, 0, 12) : new IvParameterSpec(start);
                cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
                byte[] secret = pass(cipher, data, name.contains("CB") ? data.length & -16 : data.length);
                cipher.init(Cipher.DECRYPT_MODE, key, parameters);
                return all(secret, pass(cipher, secret, secret.length));
            });
        }
    }

    static void numbers() throws Exception {
        repeat("product", data -> {
            BigInteger a = new BigInteger(data), b = new BigInteger(bytes(1 + RANDOM.nextInt(300)));
            return all(a.multiply(b), a.multiply(a), a.shiftLeft(data[0] & 127), a.shiftRight(data[0] & 127));
        });
        repeat("full digits", data -> {
            BigInteger ones = BigInteger.ONE.shiftLeft(4 * (data.length % 700)).subtract(BigInteger.ONE);
            return all(ones.multiply(ones.shiftRight(33)), ones.pow(2), ones.subtract(BigInteger.TWO).modPow(BigInteger.TEN, ones));
        });
        repeat("power", data -> new BigInteger(data).modPow(new BigInteger(9, RANDOM), new BigInteger(1, bytes(1 + data.length % 2500)).setBit(0)));
        double[] odd = {0, -0d, 1, -1, 1 / 0d, Double.NaN, Double.longBitsToDouble(0xFFF8_0000_0000_0001L)};
        repeat("extremes", data -> {
            double a = odd[RANDOM.nextInt(odd.length)], b = odd[RANDOM.nextInt(odd.length)];
            return all(Math.min(a, b), Math.max(a, b), Math.min((float) a, (float) b), Math.max((float) a, (float) b));
        });
        repeat("bits", data -> {
            long a = RANDOM.nextLong() >> data[0], b = RANDOM.nextLong() >> data.length;
            return all(Long.compress(a, b), Long.expand(a, b), Integer.compress((int) a, (int) b), Integer.expand((int) a, (int) b),
                Long.divideUnsigned(a, b), Long.remainderUnsigned(a, b), Integer.divideUnsigned((int) a, (int) b),
                Integer.remainderUnsigned((int) a, -3), data.length % 2 == 0 ? 0 : Math.multiplyExact(a, b));
        });
    }

    /** The bits are the VM's own, so this counts faults: more than an ulp from StrictMath's, out of order, or changed once hot. */
    static void mathematics() {
        record Function(DoubleUnaryOperator fast, DoubleUnaryOperator strict) {}
        var functions = new TreeMap<>(Map.of("sin", new Function(x -> Math.sin(x), StrictMath::sin), "cos", new Function(x -> Math.cos(x), StrictMath::cos),
            "tan", new Function(x -> Math.tan(x), StrictMath::tan), "exp", new Function(x -> Math.exp(x), StrictMath::exp),
            "log", new Function(x -> Math.log(x), StrictMath::log), "log10", new Function(x -> Math.log10(x), StrictMath::log10),
            "power", new Function(x -> Math.pow(x, -3), x -> StrictMath.pow(x, -3)), "square", new Function(x -> Math.pow(x, 2), x -> x * x),
            "of -1", new Function(x -> Math.pow(-1, x), x -> StrictMath.pow(-1, x)), "of 1", new Function(x -> Math.pow(1, x), x -> StrictMath.pow(1, x))));
        double[] inputs = RANDOM.doubles(3000).map(x -> Math.scalb(x - 0.3, RANDOM.nextInt(-20, 40))).toArray();
        System.arraycopy(new double[] {0, -0d, 1, -1, 1e22, Double.NaN, 1 / 0d, -1 / 0d, Double.MIN_VALUE, Double.MAX_VALUE}, 0, inputs, 30, 10);
        functions.forEach((name, function) -> {
            double[] first = Arrays.stream(inputs).map(function.fast).toArray();
            int faults = Arrays.equals(first, Arrays.stream(inputs).map(function.fast).toArray()) ? 0 : 1;
            for (int i = 0; i < inputs.length; i++) {
                double strict = function.strict.applyAsDouble(inputs[i]);
                if (Double.compare(first[i], strict) != 0 && !(strict != 0 && Math.abs(first[i] - strict) <= Math.ulp(strict))) faults++;
                boolean rises = name.equals("exp") || name.startsWith("log");
                if (rises && function.fast.applyAsDouble(Math.nextUp(inputs[i])) < first[i]) faults++;
            }
            System.out.println(name + ": " + faults + " faults");
        });
        double exact = 1;
        for (int n = 0; n <= 22; n++, exact *= 10) {
            if (Math.pow(10, n) != exact || Math.log10(exact) != n) System.out.println("inexact at 10^" + n);
        }
    }

    public static void main(String[] args) throws Exception {
        arrays();
        strings();
        cryptography();
        numbers();
        mathematics();
    }
}
