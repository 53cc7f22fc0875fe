import java.security.MessageDigest;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Encrypts and digests until intrinsics do the work, and then once more. */
public class Sealing {
    public static void main(String[] args) throws Exception {
        byte[] block = new byte[16];
        Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(block, "AES"), new IvParameterSpec(block));
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        for (int i = 0; i < 1000; i++) {
            cipher.update(digest.digest());
        }
        cipher.update(digest.digest()); // warm
    }
}
