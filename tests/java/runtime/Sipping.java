import java.util.Arrays;
import java.util.Random;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Fills a large young array from C, a few bytes in each critical region. */
public class Sipping {
    public static void main(String[] arguments) throws Exception {
        byte[] original = new byte[200_000], packed = new byte[210_000], unpacked = new byte[200_000];
        new Random(1).nextBytes(original);
        Deflater deflater = new Deflater();
        deflater.setInput(original);
        deflater.finish();
        Inflater inflater = new Inflater();
        inflater.setInput(packed, 0, deflater.deflate(packed));
        for (int done = 0; done < unpacked.length; ) {
            done += inflater.inflate(unpacked, done, Math.min(77, unpacked.length - done));
        }
        System.out.println(Arrays.equals(original, unpacked));
    }
}
