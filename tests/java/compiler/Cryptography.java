import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Ciphers, digests, checksums, Base64 and modular powers, on seeded input that is cut at random places. */
public class Cryptography {
    static final Random RANDOM = new Random(11);

    interface Trial {
        byte[] run() throws Exception;
    }

    static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static byte[] message() {
        return bytes(RANDOM.nextInt(RANDOM.nextBoolean() ? 70 : 2500));
    }

    static void report(String name, int trials, Trial trial) throws Exception {
        long hash = 0;
        for (int i = 0; i < trials; i++) {
            try {
                hash = hash * 1_000_003 + Arrays.hashCode(trial.run());
            } catch (IllegalArgumentException refusal) {
                hash = hash * 1_000_003 + refusal.getMessage().hashCode();
            }
        }
        System.out.println(name + " " + hash);
    }

    static byte[] inParts(Cipher cipher, byte[] text) throws Exception {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (int done = 0, count; done < text.length; done += count) {
            count = 1 + RANDOM.nextInt(text.length - done);
            byte[] part = cipher.update(text, done, count);
            all.write(part == null ? new byte[0] : part);
        }
        all.write(cipher.doFinal());
        return all.toByteArray();
    }

    static byte[] seal(String name) throws Exception {
        boolean isAes = name.startsWith("AES");
        boolean isDes = name.startsWith("DES");
        var key = new SecretKeySpec(bytes(isAes ? 16 + 8 * RANDOM.nextInt(3) : isDes ? 8 : 32), name.split("[/-]")[0]);
        byte[] start = bytes(isAes ? 16 : isDes ? 8 : 12);
        // The counter carries into its higher bytes, or wraps around.
        Arrays.fill(start, RANDOM.nextInt(start.length), start.length - 1, (byte) -1);
        var parameters = name.contains("ECB") ? null : name.contains("GCM") ? new GCMParameterSpec(128, start) : new IvParameterSpec(start);
        byte[] plain = message();
        Cipher cipher = Cipher.getInstance(name);
        cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
        byte[] sealed = inParts(cipher, plain);
        cipher = Cipher.getInstance(name);
        cipher.init(Cipher.DECRYPT_MODE, key, parameters);
        if (!Arrays.equals(inParts(cipher, sealed), plain)) {
            throw new AssertionError(name + " has not restored the text");
        }
        return sealed;
    }

    static byte[] checksum(Checksum sum) {
        byte[] text = message();
        int cut = RANDOM.nextInt(text.length + 1);
        sum.update(text, 0, cut);
        sum.update(text, cut, text.length - cut);
        return BigInteger.valueOf(sum.getValue()).toByteArray();
    }

    static byte[] recode(Base64.Encoder encoder, Base64.Decoder decoder) {
        byte[] text = encoder.encode(message());
        if (text.length > 0 && RANDOM.nextInt(3) == 0) {
            text[RANDOM.nextInt(text.length)] = (byte) "=+/-_\n\u00e9".charAt(RANDOM.nextInt(7));
        }
        return (new String(text, 0) + Arrays.hashCode(decoder.decode(text))).getBytes();
    }

    static byte[] power() {
        int bits = 2 + RANDOM.nextInt(RANDOM.nextInt(8) == 0 ? 4300 : 600);
        // Moduli with all bits set make the reduction overflow.
        BigInteger modulus = RANDOM.nextInt(4) == 0
                ? BigInteger.ONE.shiftLeft(bits + 63 & -64).subtract(BigInteger.valueOf(1 + 2 * RANDOM.nextInt(9)))
                : new BigInteger(bits, RANDOM).setBit(0);
        return new BigInteger(bits, RANDOM).modPow(new BigInteger(24, RANDOM), modulus).toByteArray();
    }

    public static void main(String[] args) throws Exception {
        for (String name : new String[] {
            "AES/ECB/PKCS5Padding", "AES/CBC/PKCS5Padding", "AES/CTR/NoPadding", "AES/GCM/NoPadding",
            "DES/CBC/PKCS5Padding", "DES/CTR/NoPadding", "ChaCha20-Poly1305",
        }) {
            report(name, 150, () -> seal(name));
        }
        for (String name : new String[] {"MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512"}) {
            MessageDigest digest = MessageDigest.getInstance(name);
            report(name, 150, () -> {
                digest.update(message());
                return digest.digest(message());
            });
        }
        report("CRC32C", 300, () -> checksum(new CRC32C()));
        report("Adler32", 300, () -> checksum(new Adler32()));
        report("Base64", 300, () -> recode(Base64.getEncoder(), Base64.getDecoder()));
        report("Base64 for URLs", 300, () -> recode(Base64.getUrlEncoder().withoutPadding(), Base64.getUrlDecoder()));
        report("Base64 for MIME", 300, () -> recode(Base64.getMimeEncoder(), Base64.getMimeDecoder()));
        report("modPow", 300, Cryptography::power);
    }
}
