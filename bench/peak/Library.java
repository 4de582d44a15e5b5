package peak;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Methods of the class library that a VM replaces with its own code: on many short inputs, and on one long one. */
@State(Scope.Thread)
public class Library {
    private static final int LONG = 8192;

    private final Random random = new Random(1);
    private final String[] words = random.ints(256, 1, 40).mapToObj(this::letters).toArray(String[]::new);
    private final String[] twins = Arrays.stream(words).map(word -> new String(word.toCharArray())).toArray(String[]::new);
    private final byte[][] pieces = Arrays.stream(words).map(word -> word.getBytes(StandardCharsets.UTF_8)).toArray(byte[][]::new);
    private final String text = letters(LONG), twin = new String(text.toCharArray()), wide = text + '€';
    private final byte[] bytes = text.getBytes(StandardCharsets.UTF_8), same = bytes.clone(), out = new byte[2 * LONG];
    private final byte[] encoded = Base64.getEncoder().encode(bytes), nonce = new byte[12];
    private final char[] chars = new char[LONG];
    private final int[] ints = random.ints(8 * LONG).toArray();
    private final double[] reals = random.doubles(256, 0.01, 20).toArray();
    private final ByteBuffer direct = ByteBuffer.allocateDirect(2 * LONG);
    private final BigInteger big = new BigInteger(2048, random), odd = new BigInteger(2048, random).setBit(0);
    private final SecretKeySpec key = new SecretKeySpec(bytes, 0, 32, "AES");
    private final Cipher ecb = cipher("AES/ECB/NoPadding", Cipher.ENCRYPT_MODE), ctr = cipher("AES/CTR/NoPadding", Cipher.ENCRYPT_MODE);
    private final Cipher chain = cipher("AES/CBC/NoPadding", Cipher.ENCRYPT_MODE), unchain = cipher("AES/CBC/NoPadding", Cipher.DECRYPT_MODE);
    private final Cipher gcm = cipher("AES/GCM/NoPadding", 0), chacha = cipher("ChaCha20-Poly1305", 0);

    public Library() {}

    private String letters(int count) {
        return new String(random.ints(count, 'a', 'z').toArray(), 0, count);
    }

    private Cipher cipher(String name, int mode) {
        try {
            Cipher cipher = Cipher.getInstance(name);
            if (mode != 0) cipher.init(mode, key, name.contains("ECB") ? null : new IvParameterSpec(bytes, 0, 16));
            return cipher;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private long sum(Checksum checksum) {
        checksum.update(bytes);
        return checksum.getValue();
    }

    @Benchmark public int copyShort() {
        int at = 0;
        for (byte[] piece : pieces) {
            System.arraycopy(piece, 0, out, at, piece.length);
            at += piece.length;
        }
        return at;
    }

    @Benchmark public int substrings() {
        int sum = 0;
        for (String word : words) sum += word.substring(1).hashCode();
        return sum;
    }

    @Benchmark public Object copyLong() { return bytes.clone(); }

    @Benchmark public Object copyReferences() { return Arrays.copyOf(words, 300); }

    @Benchmark public Object copyToBuffer() {
        direct.clear();
        for (byte[] piece : pieces) direct.put(piece);
        return direct;
    }

    @Benchmark public Object fill() {
        Arrays.fill(chars, 3, 2000, 'x');
        return chars;
    }

    @Benchmark public int equalShort() {
        int count = 0;
        for (int i = 0; i < words.length; i++) count += words[i].equals(twins[i]) ? 1 : 0;
        return count;
    }

    @Benchmark public boolean equalLong() { return text.equals(twin) && Arrays.equals(bytes, same); }

    @Benchmark public int compareShort() {
        int sum = 0;
        for (int i = 1; i < words.length; i++) sum += words[i].compareTo(twins[i - 1]) + words[i].compareTo(twins[i]);
        return sum;
    }

    @Benchmark public int hashShort() {
        int sum = 0;
        for (byte[] piece : pieces) sum += Arrays.hashCode(piece);
        return sum;
    }

    @Benchmark public int hashLong() { return Arrays.hashCode(bytes); }

    @Benchmark public int searchShort() {
        int sum = 0;
        for (String word : words) sum += word.indexOf('q') + word.indexOf("ab");
        return sum;
    }

    @Benchmark public int searchLong() { return text.indexOf('!') + text.indexOf("needle") + wide.indexOf('€') + wide.indexOf("needle"); }

    @Benchmark public int convertShort() {
        int sum = 0;
        for (String word : words) sum += new String(word.toCharArray()).getBytes(StandardCharsets.UTF_8).length;
        return sum;
    }

    @Benchmark public Object convertLong() {
        text.getChars(0, LONG, chars, 0);
        return new String(chars).getBytes(StandardCharsets.UTF_8);
    }

    @Benchmark public int encodeBase64() { return Base64.getEncoder().encode(bytes, out); }

    @Benchmark public int decodeBase64() { return Base64.getDecoder().decode(encoded, out); }

    @Benchmark public Object sortLong() {
        int[] copy = ints.clone();
        Arrays.sort(copy);
        return copy;
    }

    @Benchmark public double trigonometry() {
        double sum = 0;
        for (double x : reals) sum += Math.sin(x) + Math.cos(x) + Math.tan(x);
        return sum;
    }

    @Benchmark public double logarithms() {
        double sum = 0;
        for (double x : reals) sum += Math.exp(x) + Math.log(x) + Math.log10(x) + Math.pow(x, 1.7);
        return sum;
    }

    @Benchmark public double extremes() {
        double sum = 0;
        for (int i = 1; i < reals.length; i++) sum += Math.max(reals[i], reals[i - 1]) + Math.round(reals[i]) + Math.min(reals[i], 9);
        return sum;
    }

    @Benchmark public long crc32() { return sum(new CRC32()); }

    @Benchmark public long crc32c() { return sum(new CRC32C()); }

    @Benchmark public long adler32() { return sum(new Adler32()); }

    @Benchmark public Object md5() throws GeneralSecurityException { return MessageDigest.getInstance("MD5").digest(bytes); }

    @Benchmark public Object sha1() throws GeneralSecurityException { return MessageDigest.getInstance("SHA-1").digest(bytes); }

    @Benchmark public Object sha512() throws GeneralSecurityException { return MessageDigest.getInstance("SHA-512").digest(bytes); }

    @Benchmark public int aesEcb() throws GeneralSecurityException { return ecb.doFinal(bytes, 0, LONG, out); }

    @Benchmark public int aesCtr() throws GeneralSecurityException { return ctr.doFinal(bytes, 0, LONG, out); }

    @Benchmark public int aesCbcEncrypt() throws GeneralSecurityException { return chain.doFinal(bytes, 0, LONG, out); }

    @Benchmark public int aesCbcDecrypt() throws GeneralSecurityException { return unchain.doFinal(bytes, 0, LONG, out); }

    @Benchmark public int aesGcm() throws GeneralSecurityException {
        nonce[0]++;
        gcm.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, nonce));
        return gcm.doFinal(bytes, 0, LONG, out);
    }

    @Benchmark public int chachaPoly() throws GeneralSecurityException {
        nonce[0]++;
        chacha.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(nonce));
        return chacha.doFinal(bytes, 0, LONG, out);
    }

    @Benchmark public Object bigProducts() { return big.multiply(odd).add(big.multiply(big)).shiftLeft(7).shiftRight(9); }

    @Benchmark public Object bigPower() { return big.modPow(odd, odd); }
}
