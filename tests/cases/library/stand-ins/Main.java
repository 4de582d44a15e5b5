import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Main {
    static final Random RANDOM = new Random(1);

    interface Round { byte[] run(byte[] data) throws Exception; }

    static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static void repeat(String name, Round round) throws Exception {
        long sum = 0;
        for (int length = 1; length < 700; length++) sum = sum * 31 + Arrays.hashCode(round.run(bytes(length)));
        System.out.println(name + " " + sum);
    }

    static byte[] checksum(Checksum checksum, byte[] data) {
        checksum.update(data, data.length / 5, data.length - data.length / 5);
        checksum.update(ByteBuffer.allocateDirect(data.length).put(data).position(data.length / 7));
        return BigInteger.valueOf(checksum.getValue()).toByteArray();
    }

    public static void main(String[] args) throws Exception {
        for (String name : List.of("SHA-1", "SHA-224", "SHA-256")) repeat(name, MessageDigest.getInstance(name)::digest);
        repeat("CRC32", data -> checksum(new CRC32(), data));
        repeat("CRC32C", data -> checksum(new CRC32C(), data));
        Cipher ecb = Cipher.getInstance("AES/ECB/NoPadding"), gcm = Cipher.getInstance("AES/GCM/NoPadding");
        for (int mode : new int[] {Cipher.ENCRYPT_MODE, Cipher.DECRYPT_MODE}) {
            repeat("AES " + mode, data -> {
                ecb.init(mode, new SecretKeySpec(bytes(16 + data.length % 3 * 8), "AES"));
                return ecb.doFinal(data, data.length % 16, data.length / 16 * 16);
            });
        }
        repeat("GCM", data -> {
            gcm.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(16), "AES"), new GCMParameterSpec(128, bytes(12)));
            return gcm.doFinal(data);
        });
        repeat("product", data -> new BigInteger(data).multiply(new BigInteger(bytes(1 + RANDOM.nextInt(300)))).toByteArray());
        repeat("full digits", data -> {
            BigInteger ones = BigInteger.ONE.shiftLeft(4 * data.length).subtract(BigInteger.ONE);
            return ones.multiply(ones.shiftRight(33)).add(ones.subtract(BigInteger.TWO).modPow(BigInteger.TEN, ones)).toByteArray();
        });
        repeat("power", data -> new BigInteger(data)
                .modPow(new BigInteger(20, RANDOM), new BigInteger(1, bytes(1 + data.length / 3)).setBit(0)).toByteArray());
    }
}
