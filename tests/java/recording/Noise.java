import java.io.FileInputStream;
import java.io.InputStream;

/** Prints its process id, and then a line for each of so many reads of random bytes. */
public class Noise {
    public static void main(String[] arguments) throws Exception {
        long pid = ProcessHandle.current().pid();
        System.out.println(pid);
        byte[] bytes = new byte[64 << 10];
        try (InputStream random = new FileInputStream("/dev/urandom")) {
            for (int left = Integer.parseInt(arguments[0]); left > 0; left--) {
                random.read(bytes);
                System.out.println(bytes[0] << 16 ^ bytes[99] << 8 ^ bytes[bytes.length - 1]);
            }
        }
        if (arguments.length > 1) {
            System.out.println("waiting");
            Thread.sleep(Long.MAX_VALUE);
        }
        System.exit(5); // end
    }
}
